// A run's profile as a record.
#pragma once

#include <memory>

#include "proto/run_profile.pb.h"
#include "tracemill/record.hpp"

namespace tracemill::history {

struct ProfileRecord {
  std::shared_ptr<const RunProfile> profile;  // never null

  static RecordType describe();
};

}  // namespace tracemill::history
