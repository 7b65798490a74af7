// What a step of one run usually costs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stages/history/regression.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {

struct OperatorCost {
  double calls = 0;
  double total_ms = 0;
};

/// Means over a run's steps, other than those that say nothing of its pace: a first or last step
/// far from the rest (warm-up, or cut by the profiler) and a lone such step between them.
struct TypicalStep {
  Parts parts;
  std::map<std::string, OperatorCost> operators;
  std::vector<double> times_ms;  // of the steps counted, in order
  std::vector<Step> left_out;

  double time_ms() const { return parts.total_ms(); }
};

/// `profile` must have steps.
TypicalStep typical_step(const RunProfile& profile);

/// Halfway between two, in `parts` and in `operators`.
TypicalStep midpoint(const TypicalStep& a, const TypicalStep& b);

/// The operator types whose time changed most, largest first. Empty if either side has none.
std::vector<Cause> find_causes(const TypicalStep& before, const TypicalStep& after);

}  // namespace tracemill::history
