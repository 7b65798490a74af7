#include "stages/perfetto/records.hpp"

#include <stdexcept>
#include <utility>

#include "proto/timeline.pb.h"
#include "stages/formats/member_codec.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill {

RecordType EvidenceFile::describe() {
  return Describe<EvidenceFile>("evidence_file")
      .column("finding", &EvidenceFile::finding, "the finding's index, from 0")
      .column("path", &EvidenceFile::path, "the trace, relative to the output folder");
}

namespace perfetto {
namespace {

std::string encode_chunk(const TraceChunk& chunk) {
  stored_timeline::TraceChunk stored;
  stored.set_file(chunk.file);
  stored.set_step(chunk.step);
  stored.set_packets(chunk.bytes);
  return stored.SerializeAsString();
}

[[noreturn]] void refuse_chunk() {
  throw std::runtime_error("a stored trace chunk is corrupt; run again with --force");
}

/// The first release stored its file and its step, each on a line, and then its bytes.
TraceChunk decode_lines(std::string_view stored) {
  const auto take_line = [&stored] {
    const std::size_t end = stored.find('\n');
    if (end == std::string_view::npos) refuse_chunk();
    return std::exchange(stored, stored.substr(end + 1)).substr(0, end);
  };
  const std::string_view file = take_line();
  const std::optional<std::int64_t> step = parse_integer(take_line());
  if (!step) refuse_chunk();
  return {std::string(file), *step, std::string(stored)};
}

TraceChunk decode_chunk(std::string_view bytes, Interner& /*intern*/) {
  if (!bytes.starts_with('\n')) return decode_lines(bytes);
  stored_timeline::TraceChunk stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) refuse_chunk();
  return {stored.file(), stored.step(), std::move(*stored.mutable_packets())};
}

}  // namespace

RecordType TracePlan::describe() {
  return Describe<TracePlan>("trace_plan")
      .column("file", &TracePlan::file, "the trace, relative to the output folder")
      .column("label", &TracePlan::label, "what the trace calls the rank")
      .time("clock_offset_us", &TracePlan::clock_offset, "subtracted from the rank's times")
      .codec(encode_members<TracePlan>, decode_members<TracePlan>);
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

}  // namespace perfetto
}  // namespace tracemill
