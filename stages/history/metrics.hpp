#pragma once

#include <string>
#include <string_view>

#include "stages/history/regression.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {

/// A night in Prometheus's text format. `job` must be a safe name.
std::string to_prometheus(std::string_view job, const RunProfile& profile,
                          const Regression& regression);

}  // namespace tracemill::history
