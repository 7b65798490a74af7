#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/synth/layout.hpp"
#include "tools/synth/options.hpp"

namespace tracemill::synth {

enum class FaultKind { slow_compute, host_bound, data_wait, stall, slow_link, stage_imbalance };

struct Fault {
  FaultKind kind;
  std::vector<int> ranks;     // Sorted.
  double factor = 1;          // slow_compute, slow_link, stage_imbalance
  Nanoseconds delay = 0;      // host_bound, data_wait, stall
  std::string operator_type;  // slow_compute; empty for all
  std::vector<int> steps;     // stall; sorted

  bool strikes(int rank) const;
};

std::string_view name_of(FaultKind kind);

// Reads `options.faults`. Throws UsageError.
std::vector<Fault> parse_faults(const Options& options, const Layout& layout);

}  // namespace tracemill::synth
