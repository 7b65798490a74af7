#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {

constexpr double busy_share = 0.97;  // Of a kernel's duration, on its cores.
constexpr double cache_miss_rate = 0.002;
constexpr int cube_pipes = 5;    // mac, scalar, mte1, mte2 and fixpipe
constexpr int vector_pipes = 4;  // vec, scalar, mte2 and mte3

// What the hardware counts of one kind of core, in one call of a kernel.
struct CoreWork {
  struct Pipe {
    Nanoseconds time;
    double share;
  };

  Nanoseconds busy = 0;
  std::int64_t cycles = 0;  // Over all cores.
  std::vector<Pipe> pipes;
};

// A kind of core that the kernel does not use is empty.
struct KernelWork {
  std::optional<CoreWork> cube;
  std::optional<CoreWork> vector;
};

// `clock_share` is that of the step.
KernelWork work_of(const Capture& capture, const Execution& execution, double clock_share);

int blocks_of(const Capture& capture, const Kernel& kernel);

}  // namespace tracemill::synth
