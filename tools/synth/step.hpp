#pragma once

#include <vector>

#include "tools/synth/program.hpp"

// What happened on a rank. Times are true ones, from the start of profiling.
namespace tracemill::synth {

struct Interval {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds duration() const { return end - start; }
};

struct Execution {
  const Operation* operation;
  std::int64_t serial;  // Counts the rank's launches.
  Interval prepare;     // On the host, before the launch.
  Interval launch;
  Interval device;

  // Collectives only.
  const Group* group = nullptr;
  int sequence = 0;
  Nanoseconds last_arrival = 0;
};

struct Step {
  int number = 0;
  Interval marker;  // The host's view of the step.
  Interval fetch;
  Interval synchronize;
  Interval window;  // The device's view. Each starts where the last ended.
  std::vector<Execution> executions;
};

}  // namespace tracemill::synth
