// The stored profile of a run.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "proto/run_profile.pb.h"
#include "tracemill/record.hpp"

namespace tracemill::history {

constexpr std::uint32_t run_profile_format = 1;

/// Relative to OUT.
constexpr std::string_view run_profile_path = ".tracemill/run_profile.pb";

struct Night {
  std::string label;
  RunProfile profile;
};

/// The profile of a run that gave no results.
RunProfile failed_profile();

/// Throws, naming `origin`, if the bytes are damaged or of a newer format.
RunProfile parse_run_profile(std::string_view bytes, std::string_view origin);

/// As summary.json's `status` spells it.
std::string_view status_name(Outcome outcome);

double time_ms(const Step& step);

struct ProfileRecord {
  std::shared_ptr<const RunProfile> profile;  // never null

  static RecordType describe();
};

}  // namespace tracemill::history
