#include "tests/stages/timeline/support.hpp"

namespace tracemill::test::timeline {
namespace {

/// A kernel at `ts`, launched from thread 1 at `launched`.
std::string launched_kernel(std::string_view name, int id, double launched, double ts) {
  return flow('f', id, hardware, 2, ts) + slice(name, hardware, 2, ts, 5) +
         flow('s', id, cann, 1, launched);
}

std::string pairs(const StageResult& result) {
  std::string text;
  for (const Launch& launch : result.records<Launch>()) {
    text += fmt::format("{}<{}{} ", launch.name.view(), launch.launch_name.view(),
                        launch.on_device() ? "" : "*");
  }
  return text;
}

TEST_CASE("a flow's source is the earliest launch on its thread that holds it, ends included") {
  Chain chain;
  const StageResult host = chain.host({{"inner KernelLaunch", 1, 12, 14},
                                       {"outer LaunchTask", 1, 10, 20},
                                       {"other thread KernelLaunch", 2, 1, 99},
                                       {"not a launch", 1, 1, 99},
                                       {"late KernelLaunch", 1, 15, 30}});
  const StageResult result = chain.link(
      host, chain.read(launched_kernel("d", 4, 30, 400) + launched_kernel("a", 1, 10, 100) +
                       launched_kernel("b", 2, 13, 200) + launched_kernel("c", 3, 20, 300) +
                       launched_kernel("lost", 5, 30.001, 500) + layer_names()));
  CHECK(pairs(result) ==
        "a<outer LaunchTask b<outer LaunchTask c<outer LaunchTask d<late KernelLaunch ");
  CHECK_CONTAINS(result.table(), "\na,100.000,5.000,11,2,outer LaunchTask,10.000,1,0\n");
  CHECK_CONTAINS(result.problem_lines(), "note unmatched_flow");
}

TEST_CASE("the first start and the first end of an id count, and the target may be in any layer") {
  Chain chain;
  const StageResult host = chain.host({{"KernelLaunch1", 1, 10, 20}, {"KernelLaunch2", 1, 30, 40}});
  const std::string events =
      flow('s', 1, cann, 1, 15) + flow('s', 1, cann, 1, 35) + flow('f', 1, hccl, 0, 100) +
      flow('f', 1, hccl, 0, 200) + slice("other thread", hccl, 1, 100, 1) +
      slice("first", hccl, 0, 100, 1) + slice("tie", hccl, 0, 100, 2) +
      slice("second", hccl, 0, 200, 1) + flow('s', 2, cann, 1, 35) + flow('f', 2, 99, 0, 300) +
      slice("elsewhere", 99, 0, 300, 1) + flow('s', 3, cann, 1, 35, "other") +
      flow('f', 3, hccl, 0, 200, "other");
  CHECK(pairs(chain.link(host, chain.read(events + layer_names("Communication")))) ==
        "first<KernelLaunch1 elsewhere<KernelLaunch2* ");
}

TEST_CASE("mstx ranges in time order take the earliest unused host event that holds them") {
  Chain chain;
  chain.info.profiler_level = "LevelNone";
  const StageResult host = chain.host({{"Mstx::b", 1, 12, 20},
                                       {"Mstx::a", 1, 10, 20},
                                       {"Mstx::over", 1, 1, 5},
                                       {"Mstx::thread", 2, 1, 99},
                                       {"KernelLaunch", 1, 1, 99}});
  const StageResult result = chain.link(
      host, chain.read(slice("y", python, 1, 16, 1) + slice("x", python, 1, 15, 1) +
                       slice("z", python, 1, 17, 1) + slice("call", cann, 1, 13, 1) +
                       launched_kernel("none at LevelNone", 1, 50, 100) + layer_names()));
  CHECK(pairs(result) == "x<Mstx::a* y<Mstx::b* ");
  CHECK(result.records<Launch>().at(0).is_mstx);
  CHECK(result.problems.empty());
}

TEST_CASE("missing launches and flows get a note, except at O2") {
  Chain chain;
  const StageResult host = chain.host({{"RunGraph", 1, 10, 20}});
  const StageResult device = chain.read(slice("k", hardware, 2, 100, 5));
  const std::string notes = chain.link(host, device).problem_lines();
  CHECK_CONTAINS(notes, "no host event is a launch");
  CHECK_CONTAINS(notes, "the timeline has no HostToDevice flows");
  chain.info.jit_level = "O2";
  CHECK(chain.link(host, device).problems.empty());
}

TEST_CASE("launches and steps are found in torch_npu's analysed trace") {
  Chain chain;
  chain.info.kind = CaptureKind::analysed;
  const StageResult trace = chain.read(
      R"({"ph":"X","name":"ProfilerStep#3","pid":"77","tid":"main","ts":"5","dur":20},
         {"ph":"X","name":"aten::add","pid":"77","tid":"main","ts":"10","dur":2},
         {"ph":"s","name":"torch_to_npu","cat":"async_npu","id":1,"pid":77,"tid":"main","ts":10},)" +
      flow('f', 1, hardware, 2, 100, "async_npu") + launched_kernel("Add", 1, 11, 100) +
      slice("ProfilerStep#3", hardware, 9, 100, 900) + layer(77, "Python") + layer_names());
  const StageResult launches = chain.run("launch_linker", {{"device", trace}});
  CHECK(pairs(launches) == "Add<aten::add ");
  CHECK(rows_of(chain.run("step_windows", {{"device", trace}, {"launches", launches}})) ==
        "3,5.000,105.000,5.000,25.000,1,1,1\n");

  const StageResult timeline =
      chain.run("timeline_assembler", {{"launches", launches}, {"layers", trace}});
  CHECK(timeline.table() == trace.table());
}

}  // namespace
}  // namespace tracemill::test::timeline
