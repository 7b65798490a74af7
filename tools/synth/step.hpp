#pragma once

#include <vector>

#include "tools/synth/program.hpp"
#include "tools/synth/workload.hpp"

// What happened on a rank. Times are true ones, from the start of profiling.
namespace tracemill::synth {

struct Interval {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds duration() const { return end - start; }
};

// What one rank sends to one neighbour in a collective.
struct Transfer {
  int destination;
  bool rdma;
  std::int64_t bytes;
  Nanoseconds duration;
};

// A rank's place in one of a group's meetings.
struct Seat {
  const Group* group;
  int sequence;
};

struct Execution {
  const Operation* operation;
  std::int64_t serial;  // Counts the rank's launches.
  Interval prepare;     // On the host, before the launch.
  Interval launch;
  Interval device;

  Work work;  // Kernels only.

  // Collectives and fused kernels only.
  const Group* group = nullptr;
  int sequence = 0;
  std::vector<Seat> seats;
  Interval exchange;  // All of `device`, unless a fused kernel computes after it.
  Nanoseconds arrival = 0;
  Nanoseconds last_arrival = 0;
  std::vector<Transfer> transfers;

  bool is_kernel() const { return operation->kernel != nullptr; }
  // Whether HCCL has a record of it, as it has of some fused kernels.
  bool is_communication() const { return group != nullptr && !operation->collective->name.empty(); }
};

// Something that keeps the host from launching, and that a profiler can name.
struct HostActivity {
  Hindrance hindrance;
  Interval time;
};

struct Step {
  int number = 0;
  Interval marker;  // The host's view of the step.
  Interval fetch;
  Interval synchronize;
  Interval window;         // The device's view. Each starts where the last ended.
  double clock_share = 1;  // Of the cores' usual frequency.
  std::vector<HostActivity> activities;
  std::vector<Execution> executions;
};

}  // namespace tracemill::synth
