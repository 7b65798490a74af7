#pragma once

#include <vector>

#include "stages/history/regression.hpp"
#include "stages/history/typical_step.hpp"

namespace tracemill::history {

/// The operator types whose time changed most, largest first. Empty if either side has none.
std::vector<Cause> find_causes(const TypicalStep& before, const TypicalStep& after);

}  // namespace tracemill::history
