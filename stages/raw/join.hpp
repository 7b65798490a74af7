// A device's runs, each with its host task, and the communication operators that they make up.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stages/raw/host_tasks.hpp"

namespace tracemill::raw {

struct JoinedRun {
  Interval time;
  HostTask host;
  std::uint32_t index = 0;       // among the device's runs
  std::uint32_t repetition = 1;  // a graph's tasks run again and again under one key
  bool has_subtasks = false;

  // Of a step.
  std::uint32_t operator_number = none;
  double bandwidth = 0;

  bool is_master() const { return host.track->communication->type_name == "master"; }
};

/// By their start, with those that ended before profiling began. Reports what does not match.
std::vector<JoinedRun> join_runs(const Context& context, const Settings& settings,
                                 std::span<const DeviceRun> runs, const HostTasks& host);

struct Operator {
  Run run;
  bool has_master = false;  // without one it has no time, and is not shown
};

/// Names the operators, and gives each step that starts after `begin` its operator's number.
std::vector<Operator> find_operators(const Context& context, std::span<JoinedRun> runs,
                                     const HostTasks& host, const Dictionaries& names,
                                     Nanoseconds begin);

}  // namespace tracemill::raw
