#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/synth/layout.hpp"
#include "tools/synth/options.hpp"

namespace tracemill::synth {

enum class FaultKind {
  slow_compute,
  host_bound,
  data_wait,
  stall,
  slow_link,
  stage_imbalance,
  throttle,
  lengths,
  long_sequences,
  hot_expert,
  gc,
  pauses,
};

struct Fault {
  FaultKind kind;
  std::vector<int> ranks;  // Sorted; empty for a cause that moves from rank to rank.
  double factor = 1;
  Nanoseconds delay = 0;      // host_bound, data_wait, stall, gc, pauses
  std::string operator_type;  // slow_compute; empty for all
  std::vector<int> steps;     // stall, throttle; sorted
  double spread = 0;          // lengths
  double chance = 0;          // gc, pauses: for each rank in each step
  bool evened = false;        // An imbalance whose work is shared among all.

  bool strikes(int rank) const;
};

std::string_view name_of(FaultKind kind);
// The kind of finding that describes it.
std::string_view finding_for(FaultKind kind);

// Removes a fault or, since work cannot be deleted, evens out an imbalance.
void cure(std::vector<Fault>& faults, std::size_t index);

// Reads `options.faults`. Throws UsageError.
std::vector<Fault> parse_faults(const Options& options, const Layout& layout);

}  // namespace tracemill::synth
