#include "tools/synth/writers/trace_file.hpp"

namespace tracemill::synth {
namespace {

// msprof packs a process id, the layer and the device into a pid that overflows 31 bits.
std::uint32_t pid_of(TraceLayer layer) {
  constexpr std::uint32_t packed_process = 3170820096;
  return packed_process + (static_cast<std::uint32_t>(layer) << 5);
}

}  // namespace

TraceFile::TraceFile(const Capture& capture)
    : capture_(capture), file_(capture.export_path("msprof", "json")) {
  file_.write("[");
}

void TraceFile::name_layer(TraceLayer layer, std::string_view name, std::string_view label) {
  metadata({layer, 0}, "process_name", fmt::format(R"("name": "{}")", name));
  metadata({layer, 0}, "process_labels", fmt::format(R"("labels": "{}")", label));
  metadata({layer, 0}, "process_sort_index",
           fmt::format(R"("sort_index": {})", static_cast<int>(layer)));
}

void TraceFile::name_thread(Track track, std::string_view name) {
  metadata(track, "thread_name", fmt::format(R"("name": "{}")", name));
  metadata(track, "thread_sort_index", fmt::format(R"("sort_index": {})", track.thread));
}

void TraceFile::slice(Track track, std::string_view name, Interval time) {
  begin_slice(track, name, time);
  file_.write(R"("ph": "X"})");
}

void TraceFile::start_flow(Track track, std::string_view id, Nanoseconds time) {
  file_.print(R"({0}{{"name": "HostToDevice{1}", "ph": "s", "cat": "HostToDevice", "id": "{1}", )"
              R"("pid": {2}, "tid": {3}, "ts": "{4}"}})",
              separator_(), id, pid_of(track.layer), track.thread, capture_.timestamp(time));
}

void TraceFile::end_flow(Track track, std::string_view id, Nanoseconds time) {
  file_.print(R"({0}{{"name": "HostToDevice{1}", "ph": "f", "id": "{1}", "ts": "{2}", )"
              R"("cat": "HostToDevice", "pid": {3}, "tid": {4}, "bp": "e"}})",
              separator_(), id, capture_.timestamp(time), pid_of(track.layer), track.thread);
}

void TraceFile::close() {
  file_.write("]");
  file_.close();
}

void TraceFile::metadata(Track track, std::string_view name, std::string_view args) {
  file_.print(R"({}{{"name": "{}", "pid": {}, "tid": {}, "args": {{{}}}, "ph": "M"}})",
              separator_(), name, pid_of(track.layer), track.thread, args);
}

void TraceFile::begin_slice(Track track, std::string_view name, Interval time) {
  file_.print(R"({}{{"name": "{}", "pid": {}, "tid": {}, "ts": "{}", "dur": {}, )", separator_(),
              name, pid_of(track.layer), track.thread, capture_.timestamp(time.start),
              static_cast<double>(time.duration()) / microsecond);
}

void TraceFile::begin_counter(TraceLayer layer, std::string_view name, Nanoseconds time) {
  file_.print(R"({}{{"name": "{}", "ts": "{}", "pid": {}, "tid": 0, "args": {{)", separator_(),
              name, capture_.timestamp(time), pid_of(layer));
}

}  // namespace tracemill::synth
