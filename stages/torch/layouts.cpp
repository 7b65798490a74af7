#include "stages/torch/layouts.hpp"

#include <algorithm>
#include <cstring>

namespace tracemill::torch {
namespace {

template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
  Number number{};
  if (offset + sizeof number <= bytes.size()) {
    std::memcpy(&number, bytes.data() + offset, sizeof number);
  }
  return number;
}

struct OperatorFields {
  std::size_t name, types, shapes, stack, modules, flops;
};

constexpr OperatorFields since_6_0_0{2, 3, 4, 8, 9, 10};
constexpr OperatorFields in_6_0_rc3{3, 4, 5, 8, 9, 10};
constexpr OperatorFields before_scopes{3, 4, 5, 6, 7, 8};
constexpr std::size_t size_with_scope = 58;

}  // namespace

// The name comes first, so its type follows the fixed part. One byte later in a record that has no
// scope stand a zero and a byte of the name's length, which never spell either type.
std::size_t measure_operator(std::string_view body) {
  const std::size_t type = number_at<std::uint16_t>(body, size_with_scope);
  const bool has_scope = type == since_6_0_0.name || type == in_6_0_rc3.name;
  return has_scope ? size_with_scope : size_with_scope - 1;
}

Ticked<Operator> decode_operator(TlvRecord& record, Interner& intern) {
  Ticked<Operator> ticked;
  Operator& call = ticked.record;
  ticked.start_tick = record.take<std::uint64_t>();
  ticked.end_tick = record.take<std::uint64_t>();
  call.sequence = record.take<std::int64_t>();
  call.process = record.take<std::int64_t>();
  call.thread = record.take<std::int64_t>();
  record.take<std::uint64_t>();  // end thread
  call.forward_thread = record.take<std::int64_t>();

  const OperatorFields& fields = record.fixed_size() < size_with_scope ? before_scopes
                                 : record.has(since_6_0_0.name)        ? since_6_0_0
                                                                       : in_6_0_rc3;
  const auto recorded = [&](std::size_t field) {
    return record.has(field) ? std::optional(intern(record.text(field))) : std::nullopt;
  };
  call.name = intern(record.text(fields.name));
  call.input_types = recorded(fields.types);
  call.input_shapes = recorded(fields.shapes);
  call.call_stack = recorded(fields.stack);
  call.modules = recorded(fields.modules);
  call.flops = recorded(fields.flops);
  return ticked;
}

std::size_t measure_mark(std::string_view /*body*/) {
  return 5 * sizeof(std::uint64_t);
}

Ticked<Mark> decode_mark(TlvRecord& record, Interner& intern) {
  Ticked<Mark> ticked;
  Mark& mark = ticked.record;
  ticked.start_tick = ticked.end_tick = record.take<std::uint64_t>();
  mark.kind =
      static_cast<Mark::Kind>(std::min<std::uint64_t>(record.take<std::uint64_t>(), Mark::unknown));
  mark.id = record.take<std::uint64_t>();
  mark.thread = record.take<std::int64_t>();
  mark.process = record.take<std::int64_t>();
  mark.name = intern(record.only_text());
  return ticked;
}

std::size_t measure_memory(std::string_view body) {
  return body.size();
}

std::optional<Ticked<MemoryUsage>> decode_memory(TlvRecord& record) {
  constexpr std::size_t in_6_0_rc1 = 75;
  constexpr std::size_t with_allocator = 76;
  constexpr std::size_t with_component = 77;
  const std::size_t size = record.fixed_size();
  if (size < in_6_0_rc1 || size > with_component) return std::nullopt;

  Ticked<MemoryUsage> ticked;
  MemoryEvent& event = ticked.record.event;
  event.address = record.take<std::uint64_t>();
  ticked.start_tick = ticked.end_tick = record.take<std::uint64_t>();
  event.bytes = record.take<std::int64_t>();
  event.allocated_bytes = record.take<std::int64_t>();
  event.reserved_bytes = record.take<std::int64_t>();
  event.active_bytes = record.take<std::int64_t>();
  event.stream_pointer = record.take<std::int64_t>();
  ticked.record.device_type = record.take<std::int8_t>();
  ticked.record.device = record.take<std::int8_t>();
  event.is_workspace = size >= with_component && record.take<std::uint8_t>() == 1;
  event.action = record.take<std::uint8_t>();
  event.is_external = size >= with_allocator && record.take<std::uint8_t>() != 0;
  event.thread = record.take<std::int64_t>();
  return ticked;
}

std::size_t measure_python_name(std::string_view /*body*/) {
  return sizeof(std::uint64_t);
}

PythonName decode_python_name(TlvRecord& record, Interner& intern) {
  return {record.take<std::uint64_t>(), intern(record.only_text())};
}

Ticked<PythonCall> decode_python_call(std::string_view bytes) {
  const auto tick = number_at<std::uint64_t>(bytes, 0);
  return {tick,
          tick,
          {.thread = number_at<std::int64_t>(bytes, 8),
           .process = number_at<std::int64_t>(bytes, 16),
           .key = number_at<std::uint64_t>(bytes, 24),
           .tag = number_at<std::uint8_t>(bytes, 32)}};
}

Ticked<Collection> decode_collection(std::string_view bytes) {
  return {number_at<std::uint64_t>(bytes, 8),
          number_at<std::uint64_t>(bytes, 16),
          {.process = number_at<std::int64_t>(bytes, 0)}};
}

void append_as_lines(std::string& out, std::string_view list) {
  for (std::size_t end = list.find(';'); end != std::string_view::npos; end = list.find(';')) {
    out.append(list.substr(0, end)).append(";\r\n");
    list.remove_prefix(end + 1);
  }
  out += list;
}

}  // namespace tracemill::torch
