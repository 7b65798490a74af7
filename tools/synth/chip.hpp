#pragma once

#include <string_view>

#include "tools/synth/units.hpp"

namespace tracemill::synth {

// The limits of an NPU, from which kernels' durations and counters follow.
struct Chip {
  std::string_view name;
  int cube_cores;
  int megahertz;
  double bytes_per_nanosecond;  // What a well-written kernel gets from the memory.

  int vector_cores() const { return 2 * cube_cores; }
  // A cube core multiplies two 16 by 16 matrices of 16-bit numbers in a cycle.
  double flop_per_nanosecond() const { return 8192.0 * cube_cores * megahertz / 1000; }
};

inline constexpr Chip ascend_910b2{"910B2", 24, 1800, 1200};
inline constexpr Chip ascend_910b4{"910B4", 20, 1650, 650};

// What even the smallest collective takes on such chips, beyond its links' latency.
constexpr Nanoseconds collective_start_up = 30 * microsecond;

}  // namespace tracemill::synth
