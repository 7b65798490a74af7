#include "tests/stages/torch/host_stages.hpp"

#include <fmt/core.h>
#include <rapidcheck.h>

#include "stages/torch/records.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test::torch {
namespace {

using namespace tracemill::torch;

std::int64_t since_origin(Nanoseconds time) {
  return time / 1000 - origin_us;
}

/// "name start+duration" for each.
template <class Record>
std::string spans(const StageResult& result) {
  std::string text;
  for (const Record& record : result.records<Record>()) {
    text += fmt::format("{} {}+{};", record.name.view(), since_origin(record.start),
                        record.duration / 1000);
  }
  return text;
}

void add_msprof_clock(StageTest& test, std::string_view megahertz) {
  test.file("host_start.log", "[Host]\nclock_monotonic_raw: 7000\ncntvct: 1000\n",
            role::host_start_log)
      .file("start_info",
            R"({"collectionTimeBegin": "1700000000000500", "clockMonotonicRaw": "7000"})",
            role::start_info)
      .file("info.json", fmt::format(R"({{"CPU": [{{"Frequency": "{}"}}]}})", megahertz),
            role::host_info);
}

TEST_CASE("torch: an operator is the same in every release's layout") {
  const Range range{.start = 10, .end = 30, .thread = 8, .sequence = 5, .forward_thread = 1};
  const auto record = [&](int flags, const std::vector<int>& types, const std::string& name) {
    const std::vector<std::string> texts = {name, "float", "2,3", "a;b", "Net", "12"};
    std::string body = range.head() + std::string(flags, '\1');
    for (std::size_t field = 0; field < texts.size(); ++field) {
      body += framed(types[field], texts[field]);
    }
    return framed(1, body);
  };
  // A name of 2 or 3 bytes puts that number just after where later layouts have their version.
  for (const std::string name : {"mm", "add", "aten::matmul"}) {
    HostStages stages;
    const StageResult result =
        stages.read(operator_reader, record(2, {2, 3, 4, 8, 9, 10}, name) +
                                         record(2, {3, 4, 5, 8, 9, 10}, name) +
                                         record(1, {3, 4, 5, 6, 7, 8}, name));
    CHECK(result.problem_lines() == "");
    REQUIRE(result.records<Operator>().size() == 3);
    for (const Operator& call : result.records<Operator>()) {
      CHECK(fmt::format("{} {}+{} {}/{} {} {} {} {} {} {} {}", call.name.view(),
                        since_origin(call.start), call.duration, call.process, call.thread,
                        call.sequence, call.forward_thread, call.input_types.value().view(),
                        call.input_shapes.value().view(), call.call_stack.value().view(),
                        call.modules.value().view(), call.flops.value().view()) ==
            name + " 10+20000 7/8 5 1 float 2,3 a;b Net 12");
    }
  }
}

TEST_CASE("torch: a memory record is the same in every release's layout") {
  const Usage usage{
      .time = 4, .action = 2, .address = 64, .thread = 9, .component = 1, .allocator = 1};
  HostStages stages;
  const StageResult result =
      stages.read(memory_reader, usage.bytes(75) + usage.bytes(76) + usage.bytes(77) +
                                     Usage{.time = 5, .device_type = 0}.bytes());
  std::string text;
  for (const MemoryEvent& event : result.records<MemoryEvent>()) {
    text += fmt::format("{} {} {} {} {} {} {} {};", since_origin(event.time), event.action,
                        event.address, event.bytes, event.thread, event.device.view(),
                        event.is_workspace, event.is_external);
  }
  CHECK(text ==
        "4 2 64 -2048 9 NPU:3 false false;4 2 64 -2048 9 NPU:3 false true;"
        "4 2 64 -2048 9 NPU:3 true true;");
  CHECK(result.problem_lines() == "");
}

TEST_CASE("torch: 5.0's memory records are named as undecoded, and other sizes as damage") {
  HostStages stages;
  const StageResult old = stages.read(memory_reader, framed(1, std::string(58, '\1')));
  CHECK_CONTAINS(old.problem_lines(), "note torch_file_undecoded: host_file");
  CHECK_CONTAINS(old.problem_lines(), "run torch_npu.profiler.profiler.analyse");
  CHECK_CONTAINS(stages.read(memory_reader, framed(1, std::string(78, '\1'))).problem_lines(),
                 "damage torch_record_impossible");
}

TEST_CASE("torch: the clock is msprof's if there is one, and otherwise torch_npu's own") {
  const std::string bytes = Range{"a", 10, 30}.bytes();  // ticks 2000 to 4000
  HostStages stages;
  const auto with_msprof = [&](std::string_view megahertz) {
    StageTest& test = stages.reading(operator_reader, bytes);
    add_msprof_clock(test, megahertz);
    return test.run();
  };
  CHECK(spans<Operator>(stages.read(operator_reader, bytes)) == "a 10+20;");
  CHECK(spans<Operator>(with_msprof("50")) == "a 520+40;");

  SUBCASE("without syscnt, a tick is a monotonic nanosecond") {
    stages.clock.replace(stages.clock.find("true"), 4, "false");
    CHECK(spans<Operator>(stages.read(operator_reader, bytes)) == "a -3+2;");
    CHECK(spans<Operator>(with_msprof("50")) == "a 495+2;");
  }
  SUBCASE("a killed job has no profiler_info, so its counter must be known to work") {
    stages.clock.clear();
    CHECK(spans<Operator>(with_msprof("50")) == "a 520+40;");
    CHECK_CONTAINS(with_msprof("").problem_lines(), "profiler_info.json: is missing");
  }
  SUBCASE("its own is never used beside device data") {
    const StageResult result =
        stages.reading(operator_reader, bytes).file("msprof.json", "[]", role::timeline).run();
    CHECK(result.batches.empty());
    CHECK_CONTAINS(result.problem_lines(), "host/host_start.log: is missing");
  }
  SUBCASE("a frequency of 0 is refused") {
    stages.clock.replace(stages.clock.find("100,"), 3, "0");
    CHECK_CONTAINS(stages.read(operator_reader, bytes).problem_lines(), "has a freq that is not");
  }
}

TEST_CASE("torch: an end mark pairs with the latest start of its sort, thread and name") {
  HostStages stages;
  const StageResult result = stages.read(
      queue_reader, mark(3, 30, 5, 9, "Mm") + mark(2, 20, 0, 9, "Mm") +  // out of order
                        mark(0, 1, 0, 7, "e") + mark(0, 3, 0, 7, "e") + mark(0, 4, 0, 8, "e") +
                        mark(1, 6, 5, 7, "e") + mark(1, 7, 6, 7, "e") +  // the first start is gone
                        mark(1, 9, 8, 8, "e") + mark(2, 40, 0, 9, "Add"));
  CHECK(spans<QueueTask>(result) == "Mm 3+3; 4+5;Mm 20+10;");
  CHECK(result.problem_lines() == "");
}

TEST_CASE("torch: Python's calls and returns become frames") {
  HostStages stages;
  const std::string calls = python_call(1, 0, 1) +  // of a call from before the recording
                            python_call(2, 1, 0) + python_call(3, 3, 2) + python_call(4, 0, 3) +
                            python_call(5, 2, 0) + python_call(6, 0, 1) + python_call(7, 44, 0) +
                            python_call(9, 3, 0);
  const std::string names = python_name(1, "step", 700) + python_name(2, "Linear######0x1") +
                            python_name(3, "Linear######0x2");
  const StageResult result =
      stages.reading(python_reader, calls).file("names", names, role::torch_python_names).run();
  CHECK(spans<PythonFrame>(result) ==
        "nn.Module: Linear_0 3+1;nn.Module: Linear_1 5+1;nn.Module: Linear_0 9+0;44 7+2;step 2+7;");
  std::string ids;
  for (const PythonFrame& frame : result.records<PythonFrame>()) {
    ids += fmt::format("{}<{} ", frame.id, frame.parent_id);
  }
  CHECK(ids == "2<1 4<1 7<6 6<1 1<0 ");
  CHECK(result.problem_lines() == "");
  CHECK_CONTAINS(stages.read(python_reader, calls).problem_lines(), "damage python_names_missing");
}

TEST_CASE("torch: a bad record is skipped and placed, and its neighbours are kept") {
  HostStages stages;
  const auto check = [&](const Reader& reader, const std::string& good, const std::string& bad,
                         const std::string& cause) {
    const StageResult result = stages.read(reader, good + bad + good);
    CHECK(result.table() == stages.read(reader, good + good).table());
    CHECK_FALSE(result.batches.empty());
    CHECK(result.problem_lines().starts_with("damage "));
    CHECK_CONTAINS(result.problem_lines(), fmt::format("host_file, byte {}: ", good.size()));
    CHECK_CONTAINS(result.problem_lines(), cause);
  };
  const std::string range = Range{"a", 1, 2}.bytes();
  check(operator_reader, range, Range{"b", 5, 4}.bytes(), "ends before it starts");
  check(operator_reader, range, Range{"b", 5, 700'000'000'000}.bytes(), "out of range");
  check(operator_reader, range, framed(1, "short"), "shorter than its fixed part");
  check(operator_reader, range, Range{.name = "b", .more_fields = "xy"}.bytes(), "runs past");
  check(queue_reader, mark(0, 1, 1, 7, "e") + mark(1, 2, 1, 7, "e"), mark(4, 1, 1, 7, "e"),
        "unknown kind");
  check(memory_reader, Usage().bytes(), Usage{.action = 3}.bytes(), "impossible size or action");
  check(memory_reader, Usage().bytes(), Usage{.allocated_mb = 1LL << 42}.bytes(), "impossible");
  check(gc_reader, collection(1, 2), collection(2, 1), "ends before it starts");
  check(python_reader, python_call(1, 1, 0), python_call(2, 1, 4), "no call or return");
}

TEST_CASE("torch: a record past the limit stops the reading, and names the limit") {
  HostStages stages;
  const Range huge{std::string((std::size_t{16} << 20) + 1, 'x'), 1, 2};
  CHECK_CONTAINS(stages.read(operator_reader, huge.bytes()).problem_lines(), "is past the limit");
}

std::string any_record(const Reader& reader) {
  const auto below = [](int limit) { return *rc::gen::inRange(0, limit); };
  const std::string_view role = reader.role;
  const int time = below(50);
  const std::string name(below(3), 'n');
  if (role == role::torch_op_range) return Range{name, time, time + below(9), below(2)}.bytes();
  if (role == role::torch_op_mark) return mark(below(4), time, below(3), below(2), name);
  if (role == role::torch_gc_record) return collection(time, time + below(9));
  if (role == role::torch_python_calls) return python_call(time, below(3), below(4), below(2));
  return Usage{time, below(3), below(3)}.bytes(75 + below(3));
}

TEST_CASE("torch: a file cut anywhere gives its whole records, in pieces of any size") {
  CHECK(rc::check([] {
    const Reader reader =
        *rc::gen::element(operator_reader, queue_reader, memory_reader, gc_reader, python_reader);
    std::string whole = any_record(reader);
    for (int count = *rc::gen::inRange(0, 20); count > 0; --count) whole += any_record(reader);
    std::string partial = any_record(reader);
    partial.resize(*rc::gen::inRange<std::size_t>(0, partial.size()));

    HostStages stages;
    const StageResult cut = stages.reading(reader, whole + partial)
                                .piece_size(*rc::gen::inRange<std::size_t>(1, 300))
                                .threads(2)
                                .run();
    RC_ASSERT(cut.table() == stages.read(reader, whole).table());
    const std::string message = fmt::format("ends inside a record at byte {}", whole.size());
    RC_ASSERT(contains(cut.problem_lines(), message) == !partial.empty());
  }));
}

TEST_CASE("torch: a block is named after its operator, through the queue too") {
  HostStages stages;
  const StageResult operators = stages.read(
      operator_reader, Range{"aten::mm", 10, 30}.bytes() + Range{"empty_tensor", 11, 14}.bytes() +
                           Range{"aclnnMm", 20, 28}.bytes());
  const StageResult queue =
      stages.read(queue_reader, mark(0, 21, 0, 7, "e") + mark(1, 22, 5, 7, "e") +
                                    mark(2, 40, 0, 9, "Mm") + mark(3, 50, 5, 9, "Mm"));
  const StageResult events = stages.read(
      memory_reader,
      Usage{12, 0, 1, 5}.bytes() + Usage{45, 0, 2, 6, 9}.bytes() + Usage{50, 0, 3, 7, 9}.bytes() +
          Usage{61, 1, 1, 3}.bytes() + Usage{60, 2, 1, 4}.bytes() +  // in either order
          Usage{62, 2, 2, 2}.bytes() + Usage{63, 2, 2, 1}.bytes() +  // a repeat closes it
          Usage{64, 1, 2, 1}.bytes() + Usage{.time = 65, .address = 4, .allocator = 1}.bytes());
  const StageResult result =
      stages.run_after(memory_reader, "torch_memory_blocks",
                       {{"operators", operators}, {"queue", queue}, {"events", events}});
  std::string text;
  for (const MemoryBlock& block : result.records<MemoryBlock>()) {
    const auto shown = [](std::optional<Nanoseconds> time) {
      return time ? since_origin(*time) : -1;
    };
    text += fmt::format("{} {} {} {} {};", block.name.view(), shown(block.allocation_time),
                        shown(block.release_time), shown(block.active_release_time),
                        block.allocated_at_release.value_or(0) >> 20);
  }
  CHECK(text == "aten::mm 12 61 60 3;aten::mm 45 -1 62 2; 50 -1 -1 0;");
  REQUIRE(result.problems.size() == 1);
  CHECK(result.problems[0].count == 2);
}

TEST_CASE("torch: a forward and a backward operator on different threads get a flow") {
  HostStages stages;
  const StageResult operators = stages.read(
      operator_reader, Range{"outer", 1, 9, 7, 4}.bytes() + Range{"inner", 2, 8, 7, 4}.bytes() +
                           Range{"back", 20, 29, 8, 4, 1}.bytes() +
                           Range{"one thread", 30, 31, 7, 5}.bytes() +
                           Range{"one thread", 40, 41, 7, 5, 1}.bytes());
  const StageResult result = stages.stage("torch_timeline", {{"operators", operators}}).run();
  std::string flows;
  for (const Event& event : result.records<Event>()) {
    if (!event.is_flow()) continue;
    flows += fmt::format("{} {} {} {};", event.phase, event.name.view(), event.tid,
                         since_origin(event.start));
  }
  CHECK(flows == "s fwdbwd 7 2;f fwdbwd 8 20;");
}

}  // namespace
}  // namespace tracemill::test::torch
