#include <map>

#include <fmt/core.h>
#include <zlib.h>

#include "proto/perfetto.pb.h"
#include "stages/perfetto/records.hpp"
#include "stages/perfetto/register.hpp"
#include "tests/stages/timeline/memory_source.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::perfetto {
namespace {

using Lines = std::vector<std::string>;
using pftrace::TrackEvent;

/// Reads a trace by the generated classes, and pairs starts with ends as Perfetto does.
class Decoded {
 public:
  explicit Decoded(const std::string& bytes) {
    read(bytes);
    std::ranges::stable_sort(marks_, {}, &Mark::time);
    std::map<std::string, std::vector<std::size_t>> open;
    std::map<std::uint64_t, std::string> flow_starts;
    for (const Mark& mark : marks_) {
      std::vector<std::size_t>& stack = open[mark.track];
      if (mark.event.type() == TrackEvent::SLICE_END) {
        REQUIRE_FALSE(stack.empty());
        events[stack.back()] += fmt::format("-{}", mark.time);
        stack.pop_back();
        continue;
      }
      if (mark.event.type() == TrackEvent::SLICE_BEGIN) stack.push_back(events.size());
      events.push_back(fmt::format("{}: {} {}", mark.track, mark.text, mark.time));
      for (const std::uint64_t flow : mark.event.flow_ids()) {
        const auto [start, is_first] = flow_starts.emplace(flow, mark.text);
        if (!is_first) flows.push_back(start->second + " > " + mark.text);
      }
    }
  }

  Lines tracks;
  Lines events;  // by time; tracks go without their layer, and siblings are numbered
  Lines flows;

 private:
  struct Mark {
    std::uint64_t time;
    std::string track;
    std::string text;
    TrackEvent event;
  };
  using Strings = std::map<std::uint64_t, std::string>;

  void read(const std::string& bytes) {
    pftrace::Trace trace;
    REQUIRE(trace.ParseFromString(bytes));
    for (const pftrace::TracePacket& packet : trace.packet()) {
      if (packet.has_compressed_packets()) read(inflated(packet.compressed_packets()));
      if (packet.sequence_flags() == pftrace::TracePacket::CLEARS_STRINGS) {
        names_ = keys_ = values_ = {};
      }
      learn(names_, packet.interned_data().event_names());
      learn(keys_, packet.interned_data().debug_annotation_names());
      learn(values_, packet.interned_data().debug_annotation_string_values());
      if (packet.has_track_descriptor()) declare(packet.track_descriptor());
      if (!packet.has_track_event()) continue;
      const TrackEvent& event = packet.track_event();
      marks_.push_back(
          {packet.timestamp(), track_names_.at(event.track_uuid()), text_of(event), event});
    }
  }

  static std::string inflated(const std::string& block) {
    CHECK(block.size() < 512'000);
    uLongf size = 4 << 20;
    std::string plain(size, '\0');
    REQUIRE(uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                       reinterpret_cast<const Bytef*>(block.data()), block.size()) == Z_OK);
    return plain.substr(0, size);
  }

  template <class Entries>
  static void learn(Strings& strings, const Entries& entries) {
    for (const auto& entry : entries) strings[entry.iid()] = entry.text();
  }

  void declare(const pftrace::TrackDescriptor& track) {
    if (track.uuid() == 0 || track_names_.contains(track.uuid())) return;
    tracks.push_back(track.name());
    std::string name = track.name();
    if (const auto slash = name.find(" / "); slash != std::string::npos) name.erase(0, slash + 3);
    if (track.has_parent_uuid() && !track.has_counter()) name += std::to_string(++siblings_);
    track_names_[track.uuid()] = name;
  }

  std::string text_of(const TrackEvent& event) const {
    if (event.has_double_counter_value()) return fmt::format("{} at", event.double_counter_value());
    std::string text = event.has_name_iid() ? names_.at(event.name_iid()) : "";
    for (const pftrace::DebugAnnotation& arg : event.debug_annotations()) {
      text += " " + keys_.at(arg.name_iid()) + "=";
      if (arg.has_int_value()) text += fmt::format("{}", arg.int_value());
      if (arg.has_double_value()) text += fmt::format("{:.2f}", arg.double_value());
      if (arg.has_bool_value()) text += arg.bool_value() ? "yes" : "no";
      if (arg.has_string_value_iid()) text += "<" + values_.at(arg.string_value_iid()) + ">";
    }
    return text;
  }

  Strings names_, keys_, values_, track_names_;
  std::vector<Mark> marks_;
  int siblings_ = 0;
};

struct Timeline {
  explicit Timeline(const char* type = "perfetto") : test(register_perfetto_stages, type) {}

  Event& add(char phase, std::string_view name, Nanoseconds start, std::int64_t tid = 1) {
    return events.emplace_back(
        Event{.start = start, .pid = pid, .tid = tid, .name = test.intern(name), .phase = phase});
  }
  Event& slice(std::string_view name, Nanoseconds start, Nanoseconds end, std::int64_t tid = 1) {
    add(phase::slice, name, start, tid).duration = end - start;
    return events.back();
  }
  void flow(char phase, std::uint64_t id, Nanoseconds time, std::int64_t tid) {
    add(phase, "flow", time, tid).flow_id = id;
  }
  void describe(std::string_view what, std::string_view args, std::int64_t tid = 0) {
    add(phase::metadata, what, 0, tid).extra_args = test.intern(args);
  }

  /// The file of the `perfetto` sink.
  std::string write() {
    result = test.feed("events", std::exchange(events, {})).run();
    return result.files["rank_0/ASCEND_PROFILER_OUTPUT/trace.pftrace"];
  }
  /// The chunks of `perfetto_encoder`, up to a step.
  Decoded encode(const TracePlan& plan, std::int64_t last_step = 0) {
    test.feed_from_job("plan", Batch<TracePlan>(std::vector{plan}));
    std::string bytes;
    for (const TraceChunk& chunk : test.feed("events", events).run().records<TraceChunk>()) {
      if (chunk.step <= last_step) bytes += chunk.bytes;
    }
    return Decoded(bytes);
  }

  StageTest test;
  std::int64_t pid = 7;
  std::vector<Event> events;
  StageResult result;
};

TEST_CASE("slices nest to the nanosecond, in whatever order they come") {
  std::vector<std::tuple<std::string, int, int>> slices{
      {"a", 10, 30}, {"b", 10, 20}, {"c", 10, 10}, {"d", 20, 30}};
  do {
    Timeline timeline;
    timeline.slice("e", 30, 31);
    for (const auto& [name, start, end] : slices) timeline.slice(name, start, end);
    CHECK(Decoded(timeline.write()).events == Lines{"Thread 1: a 10-30", "Thread 1: b 10-20",
                                                    "Thread 1: c 10-10", "Thread 1: d 20-30",
                                                    "Thread 1: e 30-31"});
  } while (std::next_permutation(slices.begin(), slices.end()));
}

TEST_CASE("partly overlapping slices go to sibling tracks, which are used again") {
  Timeline timeline;
  timeline.slice("a", 100, 200);
  timeline.slice("b", 150, 300);
  timeline.slice("c", 160, 400);
  timeline.slice("d", 290, 310);
  timeline.slice("e", 300, 320);
  CHECK(Decoded(timeline.write()).events ==
        Lines{"Thread 1: a 100-200", "Thread 1 (overlap)1: b 150-300",
              "Thread 1 (overlap)2: c 160-400", "Thread 1: d 290-310",
              "Thread 1 (overlap)1: e 300-320"});
}

TEST_CASE("layers and threads follow their sort indexes, which may come last") {
  Timeline timeline;
  timeline.slice("a", 1, 2, 5);
  timeline.slice("b", 1, 2, 6);
  timeline.describe("process_name", R"({"name": "Ascend Hardware"})");
  timeline.describe("process_sort_index", R"({"sort_index": 13})");
  timeline.describe("thread_name", R"({"name": "Stream 6"})", 6);
  timeline.describe("thread_sort_index", R"({"sort_index": 0})", 6);
  timeline.pid = 3'170'822'369;
  timeline.add(phase::instant, "c", 3);
  timeline.describe("process_name", R"({"name": "CANN"})");
  timeline.describe("process_sort_index", R"({"sort_index": 7})");

  SUBCASE("all") {
    CHECK(Decoded(timeline.write()).tracks == Lines{"Rank 0", "CANN / Thread 1",
                                                    "Ascend Hardware / Stream 6",
                                                    "Ascend Hardware / Thread 5"});
  }
  SUBCASE("chosen") {
    timeline.test.option("layers", "[cann, HCCL]");
    CHECK(Decoded(timeline.write()).events == Lines{"Thread 1: c 3"});
    CHECK_CONTAINS(timeline.result.problem_lines(),
                   "no event is in the layer 'HCCL'; the layers are CANN, Ascend Hardware");
  }
}

TEST_CASE("args keep their types, and each number of a counter gets a track") {
  const test::timeline::MemorySource source(
      R"({"args": {"i": -3, "r": 2.5, "b": true, "t\"": "a\tb", "l": [1, 2], "old": 1,)"
      R"( "huge": 18446744073709551615}})");
  Timeline timeline;
  timeline.slice("a", 1, 2).source = Span(source, 0, source.size());
  timeline.events.back().extra_args = timeline.test.intern(R"({"old": "new"})");
  timeline.add(phase::counter, "HBM", 5).extra_args =
      timeline.test.intern(R"({"value": 7, "KB": "0.5", "unit": "x"})");
  CHECK(Decoded(timeline.write()).events ==
        Lines{"Thread 1: a i=-3 r=2.50 b=yes t\"=<a\tb> l=<[1, 2]> huge=<18446744073709551615> "
              "old=<new> 1-2",
              "HBM: 7 at 5", "HBM KB: 0.5 at 5"});
}

TEST_CASE("flows join the innermost slices at their ends") {
  Timeline timeline;
  timeline.flow(phase::flow_end, 1, 60, 2);
  timeline.flow(phase::flow_start, 1, 15, 1);
  timeline.flow(phase::flow_start, 1, 70, 1);  // the id, used again
  timeline.flow(phase::flow_end, 1, 80, 2);
  timeline.flow(phase::flow_end, 2, 50, 2);  // no start
  timeline.flow(phase::flow_start, 3, 15, 1);
  timeline.flow(phase::flow_end, 3, 999, 2);  // no slice
  timeline.slice("step", 0, 100);
  timeline.slice("launch", 10, 20);
  timeline.slice("first", 50, 60, 2);
  timeline.slice("second", 60, 70, 2);
  timeline.slice("third", 80, 90, 2);
  CHECK(Decoded(timeline.write()).flows == Lines{"launch > second", "step > third"});
  CHECK_CONTAINS(timeline.result.problem_lines(), "leaves out 2 flows for want of an end");
}

TEST_CASE("what a Perfetto trace cannot show is noted") {
  Timeline timeline;
  timeline.slice("backwards", 5, 4);
  timeline.slice("early", -5, 4);
  timeline.add('b', "asynchronous", 1);
  timeline.write();
  CHECK(timeline.result.exit_status == 0);
  CHECK_CONTAINS(timeline.result.problem_lines(), "leaves out 3 events with a negative time");
  CHECK_CONTAINS(timeline.result.problem_lines(), "is not written: the capture has no timeline");
}

TEST_CASE("a long trace is the same bytes whatever the batches and threads") {
  const auto write = [](std::size_t batch_size, std::size_t threads) {
    Timeline timeline;
    for (int index = 0; index < 20'000; ++index) {
      timeline.slice(fmt::format("kernel {}", index), index / 2, index / 2 + index % 2);
      if (timeline.events.size() == batch_size) {
        timeline.test.feed("events", std::exchange(timeline.events, {}));
      }
    }
    timeline.test.threads(threads);
    return timeline.write();
  };
  const std::string bytes = write(777, 4);
  CHECK((bytes == write(20'000, 1)));
  const Lines events = Decoded(bytes).events;
  REQUIRE(events.size() == 20'000);
  CHECK(events[19'998] == "Thread 1: kernel 19999 9999-10000");
}

TEST_CASE("args too large for a compressed packet are kept") {
  std::string noise;
  for (std::uint64_t state = 1; noise.size() < 1'500'000;) {
    noise += fmt::format("{:x}", state = state * 6364136223846793005U + 1);
  }
  Timeline timeline;
  timeline.slice("a", 1, 2).extra_args = timeline.test.intern(R"({"n": ")" + noise + R"("})");
  CHECK((Decoded(timeline.write()).events == Lines{"Thread 1: a n=<" + noise + "> 1-2"}));
}

TEST_CASE("a plan shifts, limits and cuts a rank's events") {
  Timeline timeline("perfetto_encoder");
  timeline.slice("before", 100, 200);
  timeline.slice("across", 190, 310, 2);
  timeline.slice("second", 300, 350);
  timeline.slice("after", 400, 450);
  const TracePlan plan{
      .clock_offset = 100, .windows = {{200, 400}}, .cuts = {{1, {200, 300}}, {2, {300, 400}}}};
  SUBCASE("whole") {
    CHECK(timeline.encode(plan, 2).events ==
          Lines{"Thread 2: across 90-210", "Thread 1: second 200-250"});
  }
  SUBCASE("without its last step") {
    CHECK(timeline.encode(plan, 1).events == Lines{"Thread 2: across 90-210"});
  }
}

TEST_CASE("a meeting's flow leaves the last rank's operator and ends inside the waiting one") {
  Timeline timeline("perfetto_encoder");
  timeline.describe("process_name", R"({"name": "HCCL"})");
  timeline.slice("task", 5000, 5100, 2);
  timeline.slice("late", 5000, 6000);
  timeline.slice("waiting", 20'000, 30'000);
  // One flow id for both, so that its two ends are in this one trace.
  const Decoded trace = timeline.encode({.meetings = {{1, 5200, 0, 5200}, {1, 20'000, 3, 25'000}}});
  CHECK(trace.flows == Lines{"late > Rank 3 arrives"});
  CHECK(trace.events.back() == "Thread 1: Rank 3 arrives 26001");
}

}  // namespace
}  // namespace tracemill::perfetto
