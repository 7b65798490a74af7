// Device memory: the pool's events, the allocations that they pair into, and totals over time.
#pragma once

#include <cstdint>
#include <optional>

#include "tracemill/record.hpp"

namespace tracemill {

/// A record of mindspore.memory_usage: an allocation or a free, and the pool just after it.
struct PoolEvent {
  Symbol owner;
  Nanoseconds time = 0;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;  // 0 for a free
  std::int64_t pool_used_bytes = 0;
  std::int64_t pool_reserved_bytes = 0;
  std::uint64_t stream_pointer = 0;
  std::int32_t device = 0;
  bool is_free = false;

  static RecordType describe();
};

/// A block of memory from its allocation to its release: a row of operator_memory.csv.
struct Allocation {
  Symbol name;    // its owner
  Symbol device;  // NPU:0
  std::int64_t bytes = 0;
  /// Absent only in an analysed capture, for a block that is older than the recording.
  std::optional<Nanoseconds> allocation_time;
  std::optional<Nanoseconds> release_time;

  // The pool's totals at those two times; 0 where the time is absent.
  std::int64_t used_bytes_at_allocation = 0;
  std::int64_t reserved_bytes_at_allocation = 0;
  std::int64_t used_bytes_at_release = 0;
  std::int64_t reserved_bytes_at_release = 0;

  std::uint64_t stream_pointer = 0;

  static RecordType describe();
};

/// One component's totals at one time: a row of memory_record.csv. 0 where it states none.
struct MemorySample {
  /// MindSpore or PTA (the framework), GE (the graph engine), MindSpore+GE or PTA+GE (their sum),
  /// or APP (the whole process, which states reserved bytes alone).
  Symbol component;
  Symbol device;  // NPU:0
  Nanoseconds time = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t reserved_bytes = 0;
  std::int64_t active_bytes = 0;

  static RecordType describe();
};

}  // namespace tracemill
