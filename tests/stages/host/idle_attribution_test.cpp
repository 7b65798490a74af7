// Tiny timelines in microseconds, each with one gap to explain.
#include <rapidcheck.h>

#include "stages/host/register.hpp"
#include "tests/stages/timeline/support.hpp"
#include "tracemill/ascend/idle.hpp"

namespace tracemill::test::timeline {
namespace {

constexpr int framework = 20;
constexpr int collector = 21;
constexpr int main_thread = 1;
constexpr int queue_thread = 2;
constexpr int other_thread = 3;

std::string on_host(std::string_view name, int start, int end, int thread = main_thread) {
  return slice(name, framework, thread, start, end - start);
}

std::string in_cann(std::string_view name, int start, int end, int thread = main_thread) {
  return slice(name, cann, thread, start, end - start);
}

std::string free_time(int start, int end) {
  return slice("Free", overlap, 3, start, end - start);
}

/// The device idles until a task that was launched at `launch`.
std::string gap(int start, int end, int launch, int thread = main_thread) {
  return free_time(start, end) + flow('s', end, cann, thread, launch) +
         flow('f', end, hardware, 2, end);
}

/// The first task runs at time 0.
StageResult attribute(Chain& chain, const std::string& events) {
  const StageResult read =
      chain.read(layer_names() + layer(framework, "Python") + layer(collector, "Python GC") +
                 slice("Computing", overlap, 0, 0, 0) + events);
  return chain.stage("idle_attribution", {{"events", read}}, register_host_stages).run();
}

/// "kind name length" for each stretch, separated by "; ".
std::string charges(const std::string& events) {
  Chain chain;
  std::string text;
  for (const IdleStretch& stretch : attribute(chain, events).records<IdleStretch>()) {
    text += fmt::format("{}{} {} {}", text.empty() ? "" : "; ", stretch.kind.view(),
                        stretch.name.view(), stretch.duration / microsecond);
  }
  return text;
}

TEST_CASE("idle time goes to the innermost useful operator") {
  CHECK(charges(gap(100, 1000, 990) + on_host("ProfilerStep#1", 0, 2000) +
                on_host("aten::linear", 100, 1000) + on_host("aten::addmm", 300, 1000) +
                on_host("aten::empty", 400, 500) + in_cann("AscendCL@aclnnAddmm", 900, 995)) ==
        "launch aten::linear 200; launch aten::addmm 700");
  CHECK(charges(gap(100, 1000, 990) + on_host("Kernel::KernelLaunch::Default/net/MatMul-op3", 100,
                                              1000)) == "launch MatMul 900");
}

TEST_CASE("a short way to the next operator is that operator's, and a long one is a pause") {
  const auto after_waiting = [](int until, const std::string& more = "") {
    return charges(gap(0, until + 100, until + 90) + on_host("aten::mm", until, until + 100) +
                   more);
  };
  CHECK(after_waiting(1500) == "launch aten::mm 1600");
  CHECK(after_waiting(5000) == "unexplained (nothing recorded) 5000; launch aten::mm 100");
  CHECK(after_waiting(
            5000, on_host("train.py(1): main", 0, 9000) + on_host("train.py(9): save", 0, 5000)) ==
        "pause train.py(9): save 5000; launch aten::mm 100");
}

TEST_CASE("the host is not blamed for a kernel that was already queued") {
  const std::string busy = on_host("aten::nonzero", 0, 2000);
  CHECK(charges(gap(100, 900, 50) + busy) == "other (between queued kernels) 800");
  CHECK(charges(gap(100, 900, 400) + busy) ==
        "launch aten::nonzero 300; other (between queued kernels) 500");
  // A graph's kernels have no launches.
  for (const char* call : {"AscendCL@aclrtSynchronizeStream", "AscendCL@aclmdlExecute"}) {
    CHECK(charges(free_time(100, 900) + on_host("ProfilerStep#1", 0, 2000) +
                  in_cann(call, 0, 2000)) == "other (between queued kernels) 800");
  }
}

TEST_CASE("the wait for the first task is charged, though msprof does not call it free") {
  CHECK(charges(on_host("enumerate(DataLoader)", -900, -100) + on_host("aten::mm", -100, 0)) ==
        "data DataLoader 800; launch aten::mm 100");
}

TEST_CASE("a kernel is not queued until the call that launches it is over") {
  CHECK(charges(gap(100, 900, 50) + on_host("aten::mm", 0, 900) +
                in_cann("Node@launch", 50, 890)) == "launch aten::mm 800");
}

TEST_CASE("a synchronisation is charged with the refilling of the queue that it drained") {
  const auto waiting_from = [](int start) {
    return charges(gap(1000, 1500, 1490) + on_host("aten::item", start, 1050) +
                   in_cann("AscendCL@aclrtSynchronizeStream", start + 1, 1050) +
                   on_host("aten::mm", 1050, 1500));
  };
  CHECK(waiting_from(0) == "sync aclrtSynchronizeStream in aten::item 500");
  // This host was hardly ahead, so it would have been late anyway.
  CHECK(waiting_from(990) == "sync aclrtSynchronizeStream in aten::item 50; launch aten::mm 450");
}

TEST_CASE("data loading, collections and compiling are told from operators") {
  const std::string idle = gap(0, 1000, 990);
  CHECK(charges(idle + on_host("enumerate(DataLoader)#_SingleProcessDataLoaderIter", 0, 1000) +
                on_host("aten::stack", 200, 800)) == "data DataLoader 1000");
  CHECK(charges(idle + on_host("aten::mm", 0, 1000) + slice("GC", collector, 9, 100, 600)) ==
        "launch aten::mm 100; pause GC 600; launch aten::mm 300");
  CHECK(charges(idle + on_host("aten::mm", 0, 1000) +
                in_cann("AscendCL@aclopCompileAndExecute", 0, 1000) +
                in_cann("AscendCL@opCompile", 0, 900)) ==
        "pause opCompile 900; launch aten::mm 100");
}

TEST_CASE("threads that do not feed the device explain nothing") {
  const std::string own = gap(0, 1000, 990) + on_host("aten::mm", 0, 1000);
  CHECK(charges(own + in_cann("AscendCL@aclrtSynchronizeEvent", 0, 1000, other_thread)) ==
        "launch aten::mm 1000");
  CHECK(charges(gap(0, 5000, 4990) + on_host("aten::mm", 4900, 5000) +
                on_host("aten::pin_memory", 0, 4000, other_thread)) ==
        "unexplained (nothing recorded) 4900; launch aten::mm 100");
}

TEST_CASE("a busy queue thread comes before the operators that are far ahead of it") {
  CHECK(charges(gap(0, 1000, 990, queue_thread) + on_host("aten::add", 0, 1000) +
                on_host("Dequeue@aclnnMm", 400, 1000, queue_thread)) ==
        "launch aten::add 400; launch aclnnMm 600");
}

TEST_CASE("without host events nothing is charged, and with only CANN's nothing is unexplained") {
  CHECK(charges(gap(0, 1000, 990)).empty());
  CHECK(charges(gap(0, 5000, 4990) + in_cann("AscendCL@aclnnMm", 4900, 5000)) ==
        "other (outside CANN) 4900; launch aclnnMm 100");
}

TEST_CASE("whatever the host did, the charges cover the idle time exactly once") {
  CHECK(rc::check([] {
    const std::vector<std::string> names = {"aten::mm",   "aten::item", "GC",
                                            "Dequeue@Mm", "a.py(1): f", "enumerate(DataLoader)"};
    const auto up_to = [](int most) {
      return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, most));
    };
    std::string events = on_host("aten::mm", 0, 1);
    for (int count = up_to(12); count > 0; --count) {
      const int start = up_to(20'000);
      events += on_host(*rc::gen::elementOf(names), start, start + up_to(6000), up_to(3));
    }
    std::vector<std::pair<Nanoseconds, Nanoseconds>> idle;
    for (int end = 0; end < 20'000;) {
      const int start = end + up_to(3000);
      end = start + up_to(5000);
      events += up_to(4) == 1 ? free_time(start, end) : gap(start, end, end + 50 - up_to(3000));
      idle.emplace_back(start * microsecond, end * microsecond);
    }

    Chain chain;
    decltype(idle) covered;
    for (const IdleStretch& stretch : attribute(chain, events).records<IdleStretch>()) {
      RC_ASSERT(stretch.duration > 0);
      if (covered.empty() || covered.back().second != stretch.start) {
        covered.emplace_back(stretch.start, stretch.start);
      }
      covered.back().second = stretch.end();
    }
    RC_ASSERT(covered == idle);
  }));
}

}  // namespace
}  // namespace tracemill::test::timeline
