// What a device did, for captures that bring no analysis of it. A reader emits these records, and
// the stages of this folder derive what msprof's export would have held:
//
//   DeviceTask        -> overlap_analysis (Event), operator_statistics (OperatorStatistic),
//                        op_statistic_table (CarriedRows)
//   Kernel            -> kernel_waits (Kernel)
//   CommunicationRun  -> run_operators (CommunicationOperator), run_links (LinkTransfer)
//
// The reader decides what a task counts as, and holds its times to `is_plausible_event`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracemill/ascend/intervals.hpp"
#include "tracemill/record.hpp"

namespace tracemill::tasks {

/// What a task is to the Overlap Analysis layer.
enum class Occupies : std::uint8_t {
  nothing,
  span,  // it widens the time that the layer accounts for, and is itself free time
  computing,
  communication,
};

/// What a task is to op_statistic.
enum class Tally : std::uint8_t {
  none,
  total,  // it counts only in the total that the ratios are of
  row,
};

/// One run of a task, or one communication operator. They may come in any order.
struct DeviceTask {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Symbol type;  // of a kernel, as in Kernel
  Symbol core;
  std::uint32_t process = 0;  // on the host; the first task's goes into the layer's pid
  Occupies occupies = Occupies::span;
  Tally tally = Tally::none;

  static RecordType describe();
};

/// One run of one of a communication operator's tasks.
struct CommunicationTask {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Symbol type;       // Memcpy, Reduce_Inline, Notify_Wait, ...
  Symbol transport;  // SDMA, RDMA, LOCAL, ...
  Symbol link;       // ON_CHIP, HCCS, HCCS_SW, PCIE, SIO, ...
  std::uint64_t bytes = 0;
  std::int64_t plane = 0;
  /// Numbers within the group. A task without a source is in no link record, and one without a
  /// target stays on its source.
  std::optional<std::uint32_t> source;
  std::optional<std::uint32_t> target;
  bool is_payload = false;  // its RDMA type is RDMA_SEND_PAYLOAD
  bool is_master = false;

  Nanoseconds end() const { return start + duration; }
};

/// One run of a communication operator.
struct CommunicationRun {
  Symbol name;   // hcom_allReduce__586_3_1
  Symbol group;  // the group's hash
  /// If absent, it starts with its first master task, and lasts as long as that task's plane.
  std::optional<Interval> time;
  std::vector<CommunicationTask> tasks;  // by start

  static RecordType describe();
};

}  // namespace tracemill::tasks
