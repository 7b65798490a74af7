// Captures without markers, whose every kernel takes 10 microseconds.
#include <fmt/core.h>

#include "stages/passes/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/passes.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

constexpr std::string_view decoder_layer = "RmsNorm MatMul IncreFlashAttention MatMul Add";

class Unmarked {
 public:
  StageTest test{register_passes_stages, "step_inference"};
  std::vector<Kernel> kernels;

  static Nanoseconds at(int microseconds) { return 1'000'000 + Nanoseconds{1000} * microseconds; }

  void run(std::string_view types, int times = 1) {
    for (; times > 0; --times) {
      for (const std::string_view type : split(types, ' ')) {
        const Symbol name = test.intern(type);
        kernels.push_back({.name = name, .type = name, .start = at(now_), .duration = 10'000});
        now_ += 10;
      }
    }
  }
  void wait(int microseconds) { now_ += microseconds; }

  /// An embedding, four layers and the `head`.
  void pass(std::string_view head = "ArgMaxV2") {
    run("Gather");
    run(decoder_layer, 4);
    run(head);
  }

  StageResult infer() { return test.feed("kernels", kernels).run(); }

  /// The source and each step's window, as in "pattern 0-220 220-440".
  std::string steps() {
    std::string text;
    for (const InferredStep& step : infer().records<InferredStep>()) {
      if (text.empty()) text = step.from.view();
      text += fmt::format(" {}-{}", (step.start - at(0)) / 1000, (step.end - at(0)) / 1000);
    }
    return text;
  }

 private:
  int now_ = 0;
};

TEST_CASE_FIXTURE(Unmarked, "a pass runs up to its token, and includes the wait before it") {
  for (int count = 0; count < 3; ++count) {
    pass();
    wait(80);
  }
  CHECK(steps() == "pattern 0-220 220-520 520-820");
}

TEST_CASE_FIXTURE(Unmarked, "passes that choose no token go by their rarest kernel") {
  for (int count = 0; count < 3; ++count) pass("Softmax");
  CHECK(steps() == "pattern 0-220 220-440 440-660");
}

TEST_CASE_FIXTURE(Unmarked, "a pass with no kernel of its own is the period of the whole capture") {
  run("MatMul Gelu MatMul Gelu MatMul Gelu MatMul", 3);
  CHECK(steps() == "pattern 0-70 70-140 140-210");
}

TEST_CASE_FIXTURE(Unmarked, "passes that the capture cuts short are left out") {
  run(decoder_layer);
  run("ArgMaxV2");
  for (int count = 0; count < 3; ++count) {
    wait(80);
    pass();
  }
  wait(80);
  run("Gather RmsNorm");
  CHECK(steps() == "pattern 60-360 360-660 660-960");
}

TEST_CASE_FIXTURE(Unmarked, "layers and microbatches are not steps") {
  SUBCASE("one pass") {
    run("Gather");
    run(decoder_layer, 32);
    run("ArgMaxV2");
  }
  SUBCASE("nothing but its layers") {
    run(decoder_layer, 32);
  }
  SUBCASE("two kinds of layer in turn") {
    run("Gather");
    run(fmt::format("{0} {0} GroupedMatmul", decoder_layer), 16);
    run("Softmax");
  }
  SUBCASE("layers that route by a maximum") {
    run("Gather");
    run(fmt::format("{} ArgMaxV2", decoder_layer), 16);
    run("Softmax");
  }
  SUBCASE("layers that pool by a maximum") {
    run("Conv2D Relu MaxPoolWithArgmaxV1", 3);
    run("MatMul Softmax");
  }
  SUBCASE("one step of training") {
    for (int count = 0; count < 8; ++count) pass("ArgMaxWithValue Loss RmsNormGrad");
    run("ApplyAdamW", 3);
  }
  CHECK(steps() == "");
}

TEST_CASE_FIXTURE(Unmarked, "waits tell passes apart where there is nothing but layers") {
  for (int count = 0; count < 3; ++count) {
    run(decoder_layer, 8);
    wait(100);
  }
  CHECK(steps() == "pattern 0-400 400-900 900-1400");
}

TEST_CASE_FIXTURE(Unmarked, "a step of training holds all its microbatches") {
  for (int step = 0; step < 3; ++step) {
    for (int count = 0; count < 4; ++count) pass("Loss");
    run("ApplyAdamW", 2);
  }
  CHECK(steps() == "pattern 0-900 900-1800 1800-2700");
}

TEST_CASE_FIXTURE(Unmarked, "the profiler's steps stand, unless a marker is named") {
  for (int count = 0; count < 2; ++count) pass();
  for (Kernel& kernel : kernels) kernel.step = 7;
  SUBCASE("none") {
    CHECK(steps() == "");
  }
  SUBCASE("a kernel that opens each step") {
    test.option("marker", "Gather");
    CHECK(steps() == "markers 0-220 220-440");
  }
  SUBCASE("a part of the name of one that closes it") {
    test.option("marker", "ArgMax");
    CHECK(steps() == "markers 0-220 220-440");
  }
  SUBCASE("a name that nothing has") {
    test.option("marker", "Sample");
    const StageResult result = infer();
    CHECK(result.records<InferredStep>().empty());
    CHECK_CONTAINS(result.problem_lines(), "no kernel, host operator or mstx range has 'Sample'");
  }
}

TEST_CASE_FIXTURE(Unmarked, "a host range's step lasts until the work launched in it is done") {
  run("MatMul", 6);
  std::vector<Event> ranges;
  std::vector<Launch> launches;
  for (int index = 0; index < 6; ++index) {
    const Nanoseconds launched = at(-50 + 5 * index);
    launches.push_back({.start = at(10 * index), .duration = 10'000, .launch_start = launched});
    if (index % 3 != 0) continue;
    ranges.push_back({.start = launched,
                      .duration = 12'000,
                      .name = test.intern(fmt::format("decode {}", index))});
  }
  test.option("marker", "decode").feed("events", ranges).feed("launches", launches);
  CHECK(steps() == "markers -50-30 30-60");
}

TEST_CASE_FIXTURE(Unmarked, "iterations come before a pattern, if they hold the kernels") {
  for (int count = 0; count < 4; ++count) pass();
  const auto iteration = [](int number, int model, int start, int end) {
    return Iteration{.number = number,
                     .model_id = model,
                     .forward_start = at(start),
                     .end = at(end),
                     .duration = at(end) - at(start)};
  };
  SUBCASE("of the graph that takes longest") {
    test.feed("iterations", std::vector{iteration(1, 2, 0, 10), iteration(1, 5, 0, 440),
                                        iteration(2, 5, 450, 880)});
    CHECK(steps() == "iterations 0-440 440-880");
  }
  SUBCASE("with no start, the first begins with the kernels and not at time 0") {
    test.feed("iterations",
              std::vector<Iteration>{{.number = 1, .end = at(440)}, {.number = 2, .end = at(880)}});
    CHECK(steps() == "iterations 0-440 440-880");
  }
  SUBCASE("of a small graph alone") {
    test.feed("iterations", std::vector{iteration(1, 2, 0, 10)});
    CHECK(steps() == "pattern 0-220 220-440 440-660 660-880");
  }
}

}  // namespace
}  // namespace tracemill::test
