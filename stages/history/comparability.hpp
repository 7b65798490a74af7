#pragma once

#include <string>

#include "stages/history/run_profile.hpp"

namespace tracemill::history {

/// How the rank count or the parallel layout differs; empty if they do not. Ranks that are
/// incomplete in either run are no evidence of a difference.
std::string shape_difference(const RunProfile& before, const RunProfile& after);

}  // namespace tracemill::history
