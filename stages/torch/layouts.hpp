// The bytes of torch_npu's FRAMEWORK/torch.* files, in each release's layout. Times are ticks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "stages/torch/records.hpp"
#include "tracemill/tlv_reader.hpp"

namespace tracemill::torch {

template <class Record>
struct Ticked {
  std::uint64_t start_tick = 0;
  std::uint64_t end_tick = 0;
  Record record;
};

// torch.op_range

std::size_t measure_operator(std::string_view body);
Ticked<Operator> decode_operator(TlvRecord& record, Interner& intern);

// torch.op_mark

struct Mark {
  enum Kind : std::uint8_t { enqueue_start, enqueue_end, dequeue_start, dequeue_end, unknown };

  Symbol name;
  Nanoseconds time = 0;
  std::uint64_t id = 0;
  std::int64_t thread = 0;
  std::int64_t process = 0;
  Kind kind = unknown;
};

std::size_t measure_mark(std::string_view body);
Ticked<Mark> decode_mark(TlvRecord& record, Interner& intern);

// torch.memory_usage

struct MemoryUsage {
  static constexpr std::int8_t npu = 20;

  MemoryEvent event;
  std::int8_t device_type = 0;
  std::int8_t device = 0;
};

/// The size of torch_npu 5.0's records, which do not say what was done.
constexpr std::size_t oldest_memory_size = 58;

std::size_t measure_memory(std::string_view body);
/// Empty unless the record has one of the three known sizes.
std::optional<Ticked<MemoryUsage>> decode_memory(TlvRecord& record);

// torch.python_tracer_hash

struct PythonName {
  std::uint64_t key = 0;
  Symbol name;
};

std::size_t measure_python_name(std::string_view body);
PythonName decode_python_name(TlvRecord& record, Interner& intern);

// torch.python_tracer_func and torch.gc_record, whose records are bare.

struct PythonCall {
  enum Tag : std::uint8_t { python_call, python_return, c_call, c_return };

  Nanoseconds time = 0;
  std::int64_t thread = 0;
  std::int64_t process = 0;
  std::uint64_t key = 0;
  std::uint8_t tag = python_call;
};

constexpr std::size_t python_call_size = 33;
Ticked<PythonCall> decode_python_call(std::string_view bytes);

constexpr std::size_t collection_size = 24;
Ticked<Collection> decode_collection(std::string_view bytes);

/// A list as torch_npu shows it: a line break follows each ;.
void append_as_lines(std::string& out, std::string_view list);

}  // namespace tracemill::torch
