#pragma once

#include <string_view>

#include "tools/synth/units.hpp"

// Opportunities: ways in which a whole job is slower than it need be, though no rank is at fault.
namespace tracemill::synth {

enum class PlantKind {
  exposed_communication,
  small_messages,
  pipeline_bubble,
  host_gaps,
  memory_bound,
  slow_matrix,
  conversion,
  aicpu,
};

// What keeps a host from launching.
enum class Hindrance { host_operator, synchronization, collection, unrecorded };

struct Plant {
  PlantKind kind;
  int count = 0;                                // small_messages, memory_bound, conversion
  double rate = 1;                              // slow_matrix: over the best
  Nanoseconds time = 0;                         // host_gaps, aicpu
  Hindrance hindrance = Hindrance::unrecorded;  // host_gaps
  bool remedied = false;  // The job has made the change that the advice assumes.
};

std::string_view name_of(PlantKind kind);
// As a profiler names it.
std::string_view name_of(Hindrance hindrance);

// Reads `KIND:key=value,...`. Throws UsageError.
Plant parse_plant(std::string_view text);

}  // namespace tracemill::synth
