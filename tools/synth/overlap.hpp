#pragma once

#include <vector>

#include "tools/synth/step.hpp"

namespace tracemill::synth {

// Sorted and disjoint.
using Intervals = std::vector<Interval>;

// How a device spent a step's window, which `computing`, `exposed` and `free` fill exactly.
struct Overlap {
  explicit Overlap(const Step& step);

  Intervals computing;
  Intervals communication;
  Intervals exposed;
  Intervals free;
};

Nanoseconds total_duration(const Intervals& intervals);

}  // namespace tracemill::synth
