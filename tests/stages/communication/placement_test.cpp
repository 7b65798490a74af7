#include "stages/communication/register.hpp"
#include "tests/stages/communication/samples.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test {
namespace {

struct Placing : StageTest {
  explicit Placing(const char* type) : StageTest(register_communication_stages, type) {}

  CommunicationOperator op(std::string_view name, std::int64_t start_us,
                           std::int64_t step = unknown_step, double size_mb = 0) {
    return {.name = intern(name),
            .group = intern("305"),
            .step = step,
            .start = start_us * 1000,
            .size_mb = size_mb};
  }
  LinkTransfer link(std::string_view name, Pick pick = Pick::single) {
    return {.name = intern(name),
            .type = intern("allreduce"),
            .group = intern("305"),
            .step = unknown_step,
            .pick = pick};
  }

  template <class Record>
  std::string steps() {
    const StageResult result = run();
    problems = result.problem_lines();
    std::string text;
    for (const Record& record : result.records<Record>()) {
      text += fmt::format("{}:{}{} ", record.name.view(), record.step, record.selected ? "" : "?");
    }
    return text;
  }

  std::string problems;
};

}  // namespace

TEST_CASE("operators from any reader are placed by their starts, unless they state their steps") {
  Placing test("communication_steps");
  test.feed("operators", std::vector{test.op("a", 150), test.op("b", 150, 10)});
  test.feed("operators", std::vector{test.op("c", 250)});
  test.feed("steps", std::vector{window(9, 100, 200), window(10, 200, 300)});
  CHECK(test.steps<CommunicationOperator>() == "a:9 b:10 c:10 ");
}

TEST_CASE("without windows, an operator of no step joins its neighbour, or the only step") {
  Placing test("communication_steps");
  SUBCASE("beside numbered steps") {
    test.feed("operators", std::vector{test.op("a", 90), test.op("b", 190), test.op("c", 900),
                                       test.op("d", 200, 5), test.op("e", 100, 4)});
    test.option("steps", "'4'");
    CHECK(test.steps<CommunicationOperator>() == "a:4 b:5? c:5? d:5? e:4 ");
  }
  SUBCASE("with one step in the table of step times") {
    test.feed("operators", std::vector{test.op("a", 90)});
    test.feed("times", std::vector{StepTime{.step = 114}});
    CHECK(test.steps<CommunicationOperator>() == "a:114 ");
  }
}

TEST_CASE("an operator that is listed under both names is one, by the name that has its traffic") {
  Placing test("communication_steps");
  test.feed("operators",
            std::vector{test.op("hcom_x__305_0_1", 1), test.op("hcom_x__305_1_1", 2, -1, 8),
                        test.op("hcom_x__305_2_1", 3)});
  test.feed("operators", std::vector{test.op("hcom_x_AicpuKernel_305_0_1", 1),
                                     test.op("hcom_x_AicpuKernel_305_1_1", 2),
                                     test.op("hcom_x_AicpuKernel_305_3_1", 4)});
  CHECK(test.steps<CommunicationOperator>() ==
        "hcom_x__305_1_1:0 hcom_x__305_2_1:0 hcom_x_AicpuKernel_305_0_1:0 "
        "hcom_x_AicpuKernel_305_3_1:0 ");
  CHECK_CONTAINS(test.problems,
                 "@305 is also listed under its other name; counted it once (and 1 more)");
}

TEST_CASE("links follow their operator under either name, and are counted once") {
  Placing test("link_steps");
  test.feed("links", std::vector{test.link("hcom_x__305_0_1"), test.link("hcom_x__305_1_1"),
                                 test.link("hcom_x_AicpuKernel_305_1_1")});
  test.feed("operators", std::vector{test.op("hcom_x_AicpuKernel_305_0_1", 1, 7),
                                     test.op("hcom_x_AicpuKernel_305_1_1", 2, 8)});
  CHECK(test.steps<LinkTransfer>() == "hcom_x__305_0_1:7 hcom_x_AicpuKernel_305_1_1:8 ");
  CHECK(test.problems.empty());
}

TEST_CASE("picks under the bare key step take the operators' step") {
  Placing test("link_steps");
  test.feed("links", std::vector{test.link("a", Pick::top1)});
  test.feed("operators", std::vector{test.op("a", 1, 114)});
  std::string problems;
  SUBCASE("which is the only one") {}
  SUBCASE("or with a note the first") {
    test.feed("operators", std::vector{test.op("b", 2, 115)});
    problems = "allreduce-top1@305 is under no numbered step";
  }
  CHECK(test.steps<LinkTransfer>() == "a:114 ");
  CHECK(test.problems.empty() == problems.empty());
  CHECK_CONTAINS(test.problems, problems);
}

TEST_CASE("an operator that starts far from all the others is damage") {
  constexpr std::int64_t now_us = 1'760'000'000'000'000;
  Placing test("communication_steps");
  test.feed("operators", std::vector{test.op("early", 0), test.op("a", now_us),
                                     test.op("b", now_us + 5), test.op("late", 2 * now_us)});
  CHECK(test.steps<CommunicationOperator>() == "a:0 b:0 ");
  CHECK_CONTAINS(test.problems, "damage communication_stray_start");
  CHECK_CONTAINS(test.problems, "early@305 starts more than a week from the other operators");
}

}  // namespace tracemill::test
