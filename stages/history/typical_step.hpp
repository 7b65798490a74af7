// What a step of one run usually costs.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "stages/history/regression.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {

using Costs = std::map<Item, ItemCost>;

/// Means over a run's steps, other than those that say nothing of its pace: a first or last step
/// far from the rest (warm-up, or cut by the profiler) and a lone such step between them.
struct TypicalStep {
  Parts parts;
  Costs operators;
  Costs shapes;
  Costs collectives;  // these two are means over all the steps
  Costs host_gaps;
  std::vector<double> times_ms;  // of the steps counted, in order
  std::vector<Step> left_out;

  double time_ms() const { return parts.total_ms(); }
};

/// `profile` must have steps.
TypicalStep typical_step(const RunProfile& profile);

/// That of the median night as a whole, since the medians of its parts would not add up.
TypicalStep median_step(std::span<const Night* const> nights);

/// Where the time went. A list is empty if either side has nothing of its kind.
Change difference(const TypicalStep& before, const TypicalStep& after);

}  // namespace tracemill::history
