// What a step of one run usually costs.
#pragma once

#include <map>
#include <span>
#include <string_view>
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
  Costs shapes;       // means over all the steps, if those are unlike
  Costs collectives;  // these two are means over all the steps
  Costs host_gaps;
  std::vector<double> times_ms;  // of the steps counted, in order
  std::vector<Step> left_out;

  double time_ms() const { return parts.total_ms(); }
};

/// Of a run whose steps are unlike, the short ones, such as decodes, or the long, such as prefills.
/// All the steps of any other run are short.
enum class Passes { short_ones, long_ones };

/// What the run calls its long passes; empty if it has none.
std::string_view name_of_long_passes(const RunProfile& profile);

/// `profile` must have such steps.
TypicalStep typical_step(const RunProfile& profile, Passes passes = Passes::short_ones);

/// That of the median night as a whole, since the medians of its parts would not add up.
TypicalStep median_step(std::span<const Night* const> nights, Passes passes = Passes::short_ones);

/// Where the time went. A list is empty if either side has nothing of its kind.
Change difference(const TypicalStep& before, const TypicalStep& after);

}  // namespace tracemill::history
