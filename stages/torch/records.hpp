// What torch_npu records on the host, on the timeline's clock.
#pragma once

#include <cstdint>
#include <optional>

#include "tracemill/record.hpp"

namespace tracemill::torch {

/// A call of an operator, or a range that the user or the profiler marked.
struct Operator {
  Symbol name;
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::int64_t sequence = -1;  // shared by a forward operator and its backward one
  std::int64_t forward_thread = 0;
  // As recorded, with a ; between entries. One that is recorded may still be empty.
  std::optional<Symbol> input_types;
  std::optional<Symbol> input_shapes;
  std::optional<Symbol> call_stack;
  std::optional<Symbol> modules;
  std::optional<Symbol> flops;

  static RecordType describe();
};

/// One thread's handing a task to the queue, or another's taking it out and running it.
struct QueueTask {
  Symbol name;  // for an enqueue, that of its dequeue; empty if it has none
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::uint64_t id = 0;
  bool is_dequeue = false;

  static RecordType describe();
};

struct PythonFrame {
  Symbol name;
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::int64_t id = 0;
  std::int64_t parent_id = 0;
  std::optional<std::int64_t> module_id;

  static RecordType describe();
};

/// A run of Python's garbage collector.
struct Collection {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t process = 0;

  static RecordType describe();
};

/// What an allocator on the NPU did, and its totals just after.
struct MemoryEvent {
  enum Action : std::uint8_t { allocate, release, release_active };

  Nanoseconds time = 0;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;  // negative for a release
  std::int64_t allocated_bytes = 0;
  std::int64_t reserved_bytes = 0;
  std::int64_t active_bytes = 0;
  std::int64_t stream_pointer = 0;
  std::int64_t thread = 0;
  Symbol device;  // NPU:0
  std::uint8_t action = allocate;
  bool is_workspace = false;
  bool is_external = false;  // from another allocator than torch_npu's own

  static RecordType describe();
};

/// A row of operator_memory.csv. Unlike an Allocation, it also knows when no stream uses it.
struct MemoryBlock {
  Symbol name;
  Symbol device;
  std::int64_t bytes = 0;
  std::optional<Nanoseconds> allocation_time;
  std::optional<Nanoseconds> release_time;
  std::optional<Nanoseconds> active_release_time;
  std::optional<std::int64_t> allocated_at_allocation;
  std::optional<std::int64_t> reserved_at_allocation;
  std::optional<std::int64_t> active_at_allocation;
  std::optional<std::int64_t> allocated_at_release;
  std::optional<std::int64_t> reserved_at_release;
  std::optional<std::int64_t> active_at_release;
  std::optional<std::int64_t> stream_pointer;

  static RecordType describe();
};

/// A row of memory_record.csv. Unlike a MemorySample, it has a stream and may lack a total.
struct MemoryLevel {
  Symbol component;  // APP, PTA, GE, PTA+GE or WORKSPACE
  Symbol device;
  Nanoseconds time = 0;
  std::optional<std::int64_t> allocated_bytes;
  std::int64_t reserved_bytes = 0;
  std::optional<std::int64_t> active_bytes;
  std::optional<std::int64_t> stream_pointer;

  static RecordType describe();
};

}  // namespace tracemill::torch
