#include "stages/timeline/stash.hpp"
#include "tests/stages/timeline/support.hpp"

namespace tracemill::test::timeline {
namespace {

StageResult cpu_layer(Chain& chain, std::string_view name, int start, int duration) {
  StageTest& test = chain.stage("cpu_op_timeline");
  const CpuOperator run{test.intern(name), test.intern("Add"), start * microsecond,
                        duration * microsecond, 7};
  return test.feed("operators", std::vector{run}).run();
}

TEST_CASE("the MindSpore layer has slices, instants and metadata for the threads that it shows") {
  Chain chain;
  const StageResult host = chain.host({{"a", 7, 1, 3}, {"b", 7, 4, 4}, {"flow", 8, 5, 6, 1}});
  CHECK(brief(host, "MXi") ==
        "M process_name 1/0 MindSpore\nM process_sort_index 1/0 1\nM process_labels 1/0 CPU\n"
        "M thread_name 1/7 Thread 7\nM thread_sort_index 1/7 7\nX a 1/7 1+2\ni b 1/7 4+0\n");

  const StageResult stack =
      chain.stage("framework_timeline")
          .feed("ranges", std::vector<HostRange>{{.duration = 1, .is_stack = true}})
          .run();
  CHECK(stack.records<Event>().back().category == "python_function");
}

TEST_CASE("the CPU OP layer has a slice for each run") {
  Chain chain;
  const StageResult cpu = cpu_layer(chain, "op", 5, 2);
  CHECK_CONTAINS(brief(cpu, "M"), "M process_name 2/0 CPU OP\nM process_sort_index 2/0 2\n");
  CHECK(brief(cpu) == "X op 2/7 5+2\n");
  CHECK(cpu.records<Event>().back().args() == R"({"type":"Add"})");
}

TEST_CASE("a device of a shared export keeps its own layers and the host's") {
  Chain chain;
  chain.info.shares_export = true;
  const StageResult events = chain.read(
      slice("mine", 20, 0, 1, 1) + slice("theirs", 21, 0, 1, 1) + slice("host", 22, 0, 1, 1) +
      metadata("process_labels", 20, 0, "NPU 4") + metadata("process_labels", 21, 0, "NPU 5") +
      metadata("process_labels", 22, 0, "CPU"));
  StageTest& test = chain.stage("msprof_timeline", {{"events", events}});
  test.capture().device = 4;
  CHECK(brief(test.run()) == "X mine 20/0 1+1\nX host 22/0 1+1\n");
}

std::string kernel(std::string_view name, int start, int end) {
  return slice(name, hardware, 2, start, end - start);
}

TEST_CASE("scopes extend while paths agree, and never outlive their parents") {
  Chain chain;
  const StageResult device = chain.read(
      kernel("Default/a/b/op", 20, 25) + kernel("Default/skipped/op", 24, 28) +
      kernel("Default/a/op", 30, 35) + kernel("Default/a/b/op", 40, 45) +
      kernel("Default/c/op", 45, 50) + kernel("Other/x/op", 50, 55) + kernel("Default", 55, 60) +
      slice("Default/x/op", cann, 0, 60, 1) + kernel("Gradients/g/op", 70, 75) +
      kernel("recompute_Default/op", 80, 85) + layer_names());
  const StageResult scopes = chain.run(
      "scope_timeline", {{"cpu", cpu_layer(chain, "Default/a/b/op", 10, 5)}, {"device", device}});
  CHECK(brief(scopes) ==
        "X b 3/2 10+15\nX a 3/1 10+35\nX b 3/2 40+5\nX Default 3/0 10+40\nX c 3/1 45+5\n"
        "X Gradients 3/0 70+5\nX g 3/1 70+5\nX recompute_Default 3/0 80+5\n");
  CHECK_CONTAINS(brief(scopes, "M"),
                 "M process_name 3/0 Scope Layer\nM process_sort_index 3/0 12\nM thread_name 3/2");
}

std::string launched(std::string_view name, int id, int from, int start) {
  return kernel(name, start, start + 5) + flow('s', id, cann, 1, from) +
         flow('f', id, hardware, 2, start);
}

TEST_CASE("a scope's path is the launch's where that is longer") {
  Chain chain;
  const StageResult host = chain.host({{"K::KernelLaunch::Default/long/op", 1, 1, 2},
                                       {"K::KernelLaunch::Default/launch/op", 1, 3, 4},
                                       {"Default/x::KernelLaunch::y/op", 1, 5, 6}});
  const StageResult device =
      chain.read(launched("aclnnAdd", 1, 1, 10) + launched("Default/own/op", 2, 3, 20) +
                 launched("aclnnMul", 3, 5, 30) + layer_names());
  CHECK(brief(chain.run("scope_timeline",
                        {{"launches", chain.link(host, device)}, {"device", device}})) ==
        "X long 3/1 10+5\nX Default 3/0 10+15\nX own 3/1 20+5\n");
}

TEST_CASE("a host flow needs exactly one start and one end") {
  Chain chain;
  const StageResult host = chain.host({{"end", 2, 20, 21, 1},
                                       {"flow", 1, 10, 10, 1},
                                       {"flow", 1, 11, 12, 2},
                                       {"x", 2, 22, 23, 2},
                                       {"y", 2, 24, 25, 2},
                                       {"flow", 1, 13, 14, 3},
                                       {"instant", 2, 26, 26, 3}});
  const StageResult timeline = chain.run("timeline_assembler", {{"layers", host}});
  CHECK(brief(timeline, "sf") == "s mindspore_to_self 1/1 10+0\nf mindspore_to_self 1/2 20+0\n");
  CHECK(timeline.records<Event>().back().category == "async_mindspore");
  CHECK_CONTAINS(timeline.problem_lines(), "lacks exactly one start and one end (and 1 more)");
}

TEST_CASE("targets gain mindspore_op and flows with ids of their own") {
  Chain chain;
  const StageResult host = chain.host({{"KernelLaunch", 1, 1, 3}, {"Mstx::m", 1, 4, 6}});
  const StageResult device = chain.read(launched("k", 1, 2, 10) + flow('s', 2, cann, 1, 3) +
                                        flow('f', 2, hardware, 2, 10) +
                                        R"({"name":"f","ph":"t","ts":1,"id":9000000000000000},)" +
                                        slice("r", python, 1, 5, 1) + layer_names());
  const StageResult timeline =
      chain.run("timeline_assembler",
                {{"launches", chain.link(host, device)}, {"layers", host}, {"layers", device}});
  CHECK_CONTAINS(timeline.table(), R"(k,,X,11,2,10.000,5.000,,{"mindspore_op":"KernelLaunch"})");
  CHECK_CONTAINS(timeline.table(), R"(r,,X,14,1,5.000,1.000,,{"mindspore_op":"Mstx::m"})");
  CHECK_CONTAINS(timeline.table(),
                 "mindspore_to_mstx,MsTx,s,1,1,4.000,0.000,9000000000000001,{}\n"
                 "mindspore_to_mstx,MsTx,f,14,1,5.000,0.000,9000000000000001,{}\n"
                 "mindspore_to_npu,async_npu,s,1,1,1.000,0.000,9000000000000002,{}\n"
                 "mindspore_to_npu,async_npu,f,11,2,10.000,0.000,9000000000000002,{}\n"
                 "mindspore_to_npu,async_npu,s,1,1,1.000,0.000,9000000000000003,{}\n");
}

TEST_CASE("a layer whose pid the export uses takes the lowest free one above 3") {
  Chain chain;
  const StageResult host = chain.host({{"KernelLaunch", 1, 1, 3}});
  const StageResult device =
      chain.read(launched("k", 1, 2, 10) + layer(1, "One") + layer(4, "Four"));
  const StageResult timeline =
      chain.run("timeline_assembler", {{"launches", chain.link(host, device)},
                                       {"layers", host},
                                       {"layers", cpu_layer(chain, "op", 5, 2)},
                                       {"layers", device}});
  CHECK(brief(timeline) == "X k 11/2 10+5\nX KernelLaunch 5/1 1+2\nX op 2/7 5+2\n");
  CHECK_CONTAINS(brief(timeline, "M"), "M process_name 5/0 MindSpore");
  CHECK_CONTAINS(brief(timeline, "s"), "s mindspore_to_npu 5/1 1+0");
}

TEST_CASE("pids and flows are the same when the export has no spans") {
  Chain chain;
  const StageResult host = chain.host({{"flow", 1, 1, 1, 5}, {"KernelLaunch", 1, 1, 3, 5}});
  const StageResult device = chain.read(launched("k", 1, 2, 10) + layer(1, "One") + layer_names());
  std::vector<Event> events = device.records<Event>();
  for (Event& event : events) event.source = {};
  const auto assembled = [&](const StageResult& layers) {
    return chain
        .run("timeline_assembler",
             {{"launches", chain.link(host, layers)}, {"layers", host}, {"layers", layers}})
        .table();
  };
  const std::string bare = assembled({.batches = {Batch<Event>(std::move(events))}});
  CHECK(bare == assembled(device));
  CHECK_CONTAINS(bare, "mindspore_to_npu,async_npu,s,4,1,");
  CHECK_CONTAINS(bare, "mindspore_to_self,async_mindspore,f,4,1,");
}

TEST_CASE("the timeline is limited to the time of the selected steps") {
  Chain chain;
  const StageResult host = chain.host({{"ProfilerStep#1", 1, 10, 20},
                                       {"ProfilerStep#2", 1, 20, 30},
                                       {"ProfilerStep#3", 1, 50, 60},
                                       {"KernelLaunch", 1, 21, 22},
                                       {"KernelLaunch", 1, 11, 12}});
  const StageResult device =
      chain.read(launched("early", 1, 11, 13) + launched("late", 2, 21, 40) + layer_names());
  const StageResult launches = chain.link(host, device);
  const StageResult steps = chain.stage("step_windows", {{"host", host}, {"launches", launches}})
                                .option("steps", "2")
                                .run();
  const StageResult timeline =
      chain.run("timeline_assembler",
                {{"steps", steps}, {"launches", launches}, {"layers", device}, {"layers", host}});
  CHECK(brief(timeline) ==
        "X late 11/2 40+5\nX ProfilerStep#2 1/1 20+10\nX KernelLaunch 1/1 21+1\n");
  CHECK(brief(timeline, "f") == "f f 11/2 40+0\nf mindspore_to_npu 11/2 40+0\n");
  CHECK_CONTAINS(brief(timeline, "M"), "Ascend Hardware");
}

/// Holds its input with room in memory for a single event.
class Hoarder {
 public:
  explicit Hoarder(Context& context) : context_(context), stash_(context, sizeof(Event)) {}
  void take(const Batch<Event>& events) { stash_.add(events); }
  void finish() {
    while (const auto events = stash_.take()) context_.emit(*events);
  }

 private:
  Context& context_;
  tracemill::timeline::EventStash stash_;
};

TEST_CASE("events that wait on disk come back the same and in order") {
  Chain chain;
  const StageResult one = chain.read(kernel("a", 1, 2));
  const StageResult two = chain.read(kernel("b", 3, 4) + layer(cann, "CANN"));
  const auto add = [](Registry& registry) {
    registry.add<Hoarder>("hoarder", Scope::capture, "Waits.")
        .input("events", &Hoarder::take, "events")
        .output<Event>("the same");
  };
  CHECK(rows_of(chain.stage("hoarder", {{"events", two}, {"events", one}, {"events", two}}, add)
                    .run()) == rows_of(two) + rows_of(one) + rows_of(two));
}

}  // namespace
}  // namespace tracemill::test::timeline
