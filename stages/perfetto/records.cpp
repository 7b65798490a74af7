#include "stages/perfetto/records.hpp"

#include <algorithm>
#include <stdexcept>

#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::perfetto {
namespace {

// A stored chunk is its file and its step, each on a line, and then its bytes.

std::string encode_chunk(const TraceChunk& chunk) {
  return chunk.file + '\n' + std::to_string(chunk.step) + '\n' + chunk.bytes;
}

TraceChunk decode_chunk(std::string_view stored, Interner& /*intern*/) {
  const auto take_line = [&stored] {
    const std::size_t end = stored.find('\n');
    if (end == std::string_view::npos) throw std::runtime_error("a stored trace chunk is damaged");
    return std::exchange(stored, stored.substr(end + 1)).substr(0, end);
  };
  const std::string_view file = take_line();
  const std::int64_t step = parse_integer(take_line()).value();
  return {std::string(file), step, std::string(stored)};
}

}  // namespace

RecordType TracePlan::describe() {
  return Describe<TracePlan>("trace_plan")
      .column("file", &TracePlan::file, "the trace, relative to the output folder")
      .column("label", &TracePlan::label, "what the trace calls the rank")
      .time("clock_offset_us", &TracePlan::clock_offset, "subtracted from the rank's times");
}

RecordType TraceChunk::describe() {
  return Describe<TraceChunk>("trace_chunk")
      .column("file", &TraceChunk::file, "the trace, relative to the output folder")
      .computed(
          "bytes", ValueKind::integer,
          [](const TraceChunk& chunk) { return Value::of_integer(std::ssize(chunk.bytes)); },
          "its size, compressed")
      .codec(encode_chunk, decode_chunk);
}

bool has_timeline(const Capture& capture) {
  const auto roles = {role::timeline, role::op_range, role::op_range_v25, role::cpu_ops};
  return std::ranges::any_of(roles,
                             [&](const char* role) { return !capture.files_of(role).empty(); });
}

}  // namespace tracemill::perfetto
