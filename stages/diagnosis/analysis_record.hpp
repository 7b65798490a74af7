// The diagnosis of a job as a record.
#pragma once

#include <cstdint>
#include <memory>

#include "proto/analysis.pb.h"
#include "tracemill/record.hpp"

namespace tracemill {

constexpr std::uint32_t analysis_format = 1;

struct AnalysisRecord {
  std::shared_ptr<const analysis::JobAnalysis> analysis;  // never null

  static RecordType describe();
};

}  // namespace tracemill
