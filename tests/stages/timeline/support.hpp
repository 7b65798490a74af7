// Tiny timelines, and a way to pass one stage's output to the next.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "stages/timeline/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test::timeline {

constexpr Nanoseconds microsecond = 1000;

// The pids of `layer_names`.
constexpr int cann = 10;
constexpr int hardware = 11;
constexpr int hccl = 12;
constexpr int overlap = 13;
constexpr int python = 14;

// Events as text, each followed by a comma. Times are microseconds.

inline std::string slice(std::string_view name, int pid, int tid, double ts, double dur) {
  return fmt::format(R"({{"name":"{}","ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"args":{{}}}},)",
                     name, pid, tid, ts, dur);
}

inline std::string flow(char phase, int id, int pid, int tid, double ts,
                        std::string_view category = "HostToDevice") {
  return fmt::format(R"({{"name":"f","ph":"{}","cat":"{}","id":"{}","pid":{},"tid":{},"ts":{}}},)",
                     phase, category, id, pid, tid, ts);
}

inline std::string metadata(std::string_view what, int pid, int tid, std::string_view value) {
  return fmt::format(R"({{"name":"{}","ph":"M","pid":{},"tid":{},"args":{{"{}":"{}"}}}},)", what,
                     pid, tid, what == "process_labels" ? "labels" : "name", value);
}

inline std::string layer(int pid, std::string_view name) {
  return metadata("process_name", pid, 0, name);
}

inline std::string layer_names(std::string_view communication = "HCCL") {
  return layer(cann, "CANN") + layer(hardware, "Ascend Hardware") + layer(hccl, communication) +
         layer(overlap, "Overlap Analysis") + layer(python, "python3");
}

/// A host event, in microseconds.
struct Range {
  std::string name;
  int thread = 0;
  int start = 0;
  int end = 0;
  std::uint64_t flow_id = no_flow;
};

/// Runs stages one by one, keeping alive what their records point to.
class Chain {
 public:
  using Inputs = std::vector<std::pair<std::string, StageResult>>;

  CaptureInfo info;

  StageTest& stage(const std::string& type, const Inputs& inputs = {},
                   void (*register_stages)(Registry&) = register_timeline_stages) {
    StageTest& test = tests_.emplace_back(register_stages, type);
    set_info(test.capture(), info);
    for (const auto& [port, result] : inputs) {
      for (const Rows& rows : result.batches) test.feed(port, rows);
    }
    return test;
  }

  StageResult run(const std::string& type, const Inputs& inputs) {
    return stage(type, inputs).run();
  }

  StageResult read_file(std::string_view text, std::size_t piece_size = 1 << 20) {
    return stage("msprof_timeline_reader")
        .file("msprof.json", text, role::timeline)
        .piece_size(piece_size)
        .run();
  }

  StageResult read(const std::string& events) { return read_file("[" + events + "]"); }

  StageResult host(const std::vector<Range>& ranges) {
    StageTest& test = stage("framework_timeline");
    std::vector<HostRange> records;
    records.reserve(ranges.size());
    for (const Range& range : ranges) {
      records.push_back({.name = test.intern(range.name),
                         .start = range.start * microsecond,
                         .duration = (range.end - range.start) * microsecond,
                         .thread = range.thread,
                         .flow_id = range.flow_id});
    }
    return test.feed("ranges", records).run();
  }

  StageResult link(const StageResult& host, const StageResult& device) {
    return run("launch_linker", {{"host", host}, {"device", device}});
  }

 private:
  std::deque<StageTest> tests_;
};

/// "X name pid/tid start+duration" for each event whose phase is one of `phases`.
inline std::string brief(const StageResult& result, std::string_view phases = "Xi") {
  std::string text;
  for (const Event& event : result.records<Event>()) {
    if (phases.find(event.phase) == std::string_view::npos) continue;
    text += fmt::format("{} {} {}/{} ", event.phase, event.name.view(), event.pid, event.tid);
    text += event.phase == phase::metadata
                ? event.metadata_value()
                : fmt::format("{}+{}", event.start / microsecond, event.duration / microsecond);
    text += '\n';
  }
  return text;
}

/// The table view without its header.
inline std::string rows_of(const StageResult& result) {
  const std::string table = result.table();
  return table.substr(table.find('\n') + 1);
}

inline std::string result_file(const StageResult& result, const std::string& name) {
  return result.files.at("rank_0/ASCEND_PROFILER_OUTPUT/" + name);
}

}  // namespace tracemill::test::timeline
