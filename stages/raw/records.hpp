// What the two decoding stages emit, and the other stages of this folder turn into the records of
// an export.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "stages/raw/codes.hpp"
#include "stages/raw/settings.hpp"
#include "stages/tasks/tasks.hpp"
#include "tracemill/record.hpp"

namespace tracemill::raw {

constexpr std::int64_t no_connection = -1;

/// A call of one of CANN's functions. They come by their begin, the higher level first.
struct Call {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Tick begin_tick = 0;
  Tick end_tick = 0;
  std::uint64_t item = 0;
  Symbol item_name;
  Symbol type_name;
  std::int64_t connection = 0;  // its number, from 1
  std::uint32_t type = 0;
  std::uint32_t thread = 0;
  std::uint16_t level = 0;
  /// It ended before profiling began, and only says what tasks are.
  bool is_early = false;

  Symbol name() const { return level == level::communication ? item_name : type_name; }
  /// Whether flows lead from it to the tasks that record or await an event.
  bool handles_event() const {
    return type_name == "aclrtRecordEvent" || type_name == "aclrtStreamWaitEvent";
  }
  std::string level_name() const;

  static RecordType describe();
};

/// As in Kernel. Without any tensor, all three are empty.
struct Tensors {
  Symbol shapes;
  Symbol types;
  Symbol formats;
};

/// What one kind of core did for a kernel. The pipes are shares of its cycles.
struct CoreUse {
  double time_us = 0;
  std::uint64_t cycles = 0;
  double arithmetic = 0;  // mac or vec
  double scalar = 0;
  double mte1 = 0;
  double mte2 = 0;
  double output = 0;  // fixpipe or mte3
  double cache_misses = 0;
};

struct Counters {
  CoreUse cube;
  CoreUse vector;
};

/// What is unknown is empty.
struct KernelFacts {
  Symbol name;
  Symbol type;
  Symbol core;
  Tensors inputs;
  Tensors outputs;
  std::uint32_t model = none;
  std::uint32_t blocks = 0;
  std::uint32_t mix_blocks = 0;
  std::optional<bool> is_static;
  std::optional<bool> uses_hf32;
};

/// What HCCL says of one of an operator's tasks.
struct StepInfo {
  Symbol name;
  Symbol data_type;
  Symbol link;
  Symbol transport;
  std::uint64_t group = 0;
  std::uint64_t notify = 0;
  std::uint64_t bytes = 0;
  double estimate_us = 0;
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::uint32_t group_size = 0;
  std::uint32_t plane = 0;
  std::uint32_t context = none;
  bool is_payload = false;
};

/// What HCCL says of an operator.
struct OperatorInfo {
  Symbol data_type;
  Symbol algorithm;
  std::uint64_t group = 0;
  std::uint32_t count = 0;
  bool relays = false;
  bool retries = false;
};

/// A communication operator, or one of its steps.
struct Communicating {
  std::uint32_t number = 0;  // the operator's, from 0
  std::uint64_t group = 0;
  Symbol group_name;
  std::int64_t group_thread = 0;  // in the timeline; the threads of its planes follow it
  std::optional<StepInfo> step;
  double bandwidth = 0;
  bool is_master = false;
  std::uint32_t group_size = 0;
  std::optional<OperatorInfo> info;
};

/// One run of a task, or of a communication operator. They come by their start.
struct Run {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Symbol name;
  Symbol type;       // a task's as the timeline shows it, or an operator's
  Symbol host_type;  // UNKNOWN without a host task
  std::int64_t connection = no_connection;
  std::uint32_t model = none;
  std::uint32_t context = none;
  std::uint32_t batch = 0;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  bool is_operator = false;
  bool has_subtasks = false;
  bool ends_flow = false;
  /// Whether any run of the capture has counters.
  bool is_among_counted = false;
  std::optional<KernelFacts> kernel;
  std::optional<Counters> counters;
  std::optional<Communicating> communication;

  static RecordType describe();
};

tasks::CommunicationTask communication_task(const StepInfo& step, Interval time, bool is_master);

}  // namespace tracemill::raw
