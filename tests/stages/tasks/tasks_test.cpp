#include "stages/tasks/tasks.hpp"

#include <map>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "stages/tasks/register.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::tasks {
namespace {

constexpr Nanoseconds one_ms = 1'000'000;

std::map<std::string, std::string> slices_by_thread(const StageResult& result) {
  std::map<std::string, std::string> slices;
  for (const Event& event : result.records<Event>()) {
    if (event.phase != phase::slice) continue;
    slices[fmt::format("{} {}", event.tid, event.name.view())] +=
        fmt::format("{}-{} ", event.start, event.end());
  }
  return slices;
}

TEST_CASE("the overlap layer divides the span of a device's tasks") {
  StageTest test(register_tasks_stages, "overlap_analysis");
  test.capture().device = 2;
  test.feed("tasks",
            std::vector<DeviceTask>{
                {.start = 30, .duration = 30, .process = 5, .occupies = Occupies::communication},
                {.start = 20, .duration = 20, .occupies = Occupies::computing},
                {.start = 10, .duration = 15, .occupies = Occupies::computing},
                {.start = 70, .duration = 10, .occupies = Occupies::span},
                {.start = 1, .duration = 99, .occupies = Occupies::nothing}});
  using Expected = std::map<std::string, std::string>;
  SUBCASE("in msprof's order") {
    const StageResult result = test.run();
    CHECK(slices_by_thread(result) == Expected{{"0 Computing", "10-40 "},
                                               {"1 Communication", "30-60 "},
                                               {"2 Communication(Not Overlapped)", "40-60 "},
                                               {"3 Free", "60-80 "}});
    CHECK(result.records<Event>().at(0).pid == 5 * 1024 + 31 * 32 + 2);
    CHECK(result.records<Event>().at(1).metadata_value() == "NPU 2");
  }
  SUBCASE("in its former order") {
    const StageResult result = test.option("computing_first", "false").run();
    CHECK(slices_by_thread(result) == Expected{{"0 Communication", "30-60 "},
                                               {"1 Communication(Not Overlapped)", "40-60 "},
                                               {"2 Computing", "10-40 "},
                                               {"3 Free", "60-80 "}});
  }
}

TEST_CASE("a kernel waits from the end of the row before it, across batches") {
  StageTest test(register_tasks_stages, "kernel_waits");
  test.feed("kernels",
            std::vector<Kernel>{{.start = 10, .duration = 50}, {.start = 20, .duration = 5}});
  test.feed("kernels", std::vector<Kernel>{{.start = 32, .duration = 1}});
  const std::vector<Kernel> kernels = test.run().records<Kernel>();
  CHECK(kernels.at(0).wait == 0);
  CHECK(kernels.at(1).wait == 0);
  CHECK(kernels.at(2).wait == 7);
}

void feed_typed_tasks(StageTest& test) {
  const Symbol core = test.intern("AI_CORE");
  const auto task = [&](const char* type, Nanoseconds duration, Tally tally) {
    return DeviceTask{
        .duration = duration, .type = test.intern(type), .core = core, .tally = tally};
  };
  test.feed("tasks", std::vector{task("Add", 1000, Tally::row), task("Mul", 1500, Tally::row),
                                 task("Mul", 2500, Tally::row), task("N/A", 5000, Tally::total),
                                 task("Add", 9000, Tally::none)});
}

TEST_CASE("op_statistic sums tasks by type, with ratios of all that count") {
  StageTest test(register_tasks_stages, "op_statistic_table");
  test.capture().device = 3;
  feed_typed_tasks(test);
  CHECK(test.run().records<CarriedRows>().at(0).rows ==
        "3,Mul,AI_CORE,2,4.000,1.500,2.000,2.500,40.000\n"
        "3,Add,AI_CORE,1,1.000,1.000,1.000,1.000,10.000\n");
}

TEST_CASE("recorded operator statistics win over the tasks") {
  StageTest test(register_tasks_stages, "operator_statistics");
  feed_typed_tasks(test);
  SUBCASE("without any") {
    CHECK(test.run().records<OperatorStatistic>().at(0).total == 4000);
  }
  SUBCASE("with some") {
    test.feed("recorded", std::vector<OperatorStatistic>{{.total = 7}});
    const auto rows = test.run().records<OperatorStatistic>();
    REQUIRE(rows.size() == 1);
    CHECK(rows[0].total == 7);
  }
}

/// Each task lasts a millisecond, and follows the last of its plane.
struct RunBuilder {
  RunBuilder(StageTest& owner, const char* name)
      : test(owner), run{.name = owner.intern(name), .group = owner.intern("77")} {}

  CommunicationTask& add(std::int64_t plane, const char* type, const char* link = "",
                         std::uint64_t bytes = 0) {
    return run.tasks.emplace_back(CommunicationTask{.start = ++counts[plane] * one_ms,
                                                    .duration = one_ms,
                                                    .type = test.intern(type),
                                                    .transport = test.intern("SDMA"),
                                                    .link = test.intern(link),
                                                    .bytes = bytes,
                                                    .plane = plane,
                                                    .source = 0,
                                                    .target = 1,
                                                    .is_payload = link == std::string("ROCE")});
  }
  StageResult result() { return test.feed("runs", std::vector{run}).run(); }

  StageTest& test;
  CommunicationRun run;
  std::map<std::int64_t, std::int64_t> counts;
};

std::string used_traffic(const CommunicationOperator& op) {
  std::string text;
  for (const Traffic& line : op.traffic) {
    if (line.amount == 0) continue;
    text += fmt::format("{}[{}] {:g} in {:g}; ", line.transport.view(), line.packet_size.view(),
                        line.amount, line.transit_ms);
  }
  return text;
}

TEST_CASE("an operator's times come from its master plane, and its traffic from all") {
  StageTest test(register_tasks_stages, "run_operators");
  RunBuilder built(test, "hcom_allReduce__077_0_1");
  built.add(0, "Memcpy", "HCCS_SW", 8'000'000);
  built.add(0, "Memcpy", "STANDARD_ROCE", 4);
  built.add(1, "Memcpy", "ON_CHIP", 1'000'000);
  built.add(1, "Notify_Wait");
  built.add(1, "Reduce_Inline", "HCCS", 8'000'000);
  built.add(1, "Notify_Wait");
  SUBCASE("the lowest that waits") {
    built.run.time = {5, 5 + 10 * one_ms};
    const CommunicationOperator op = built.result().records<CommunicationOperator>().at(0);
    CHECK(op.start == 5);
    CHECK(std::vector{op.elapse_ms, op.transit_ms, op.wait_ms, op.synchronization_ms, op.idle_ms} ==
          std::vector<double>{10, 1, 2, 1, 7});
    CHECK(used_traffic(op) ==
          "HCCS[] 16 in 2; HCCS[8.0] 2 in 2; SDMA[] 16 in 3; SDMA[4e-06] 1 in 1; ");
  }
  SUBCASE("that of the first master task") {
    built.run.tasks[0].is_master = true;
    const CommunicationOperator op = built.result().records<CommunicationOperator>().at(0);
    CHECK(op.start == one_ms);
    CHECK(std::vector{op.elapse_ms, op.transit_ms, op.wait_ms} == std::vector<double>{2, 2, 0});
  }
}

TEST_CASE("RDMA payloads are one transfer, which takes in the tasks that close it") {
  const auto traffic = [](const char* name, int following) {
    StageTest test(register_tasks_stages, "run_operators");
    RunBuilder built(test, name);
    built.add(0, "RDMASend", "ROCE", 1'000'000);
    built.add(0, "RDMASend", "ROCE", 2'000'000);
    for (int task = 0; task < following; ++task) built.add(0, "Notify_Wait");
    const CommunicationOperator op = built.result().records<CommunicationOperator>().at(0);
    return fmt::format("{}wait {:g}", used_traffic(op), op.wait_ms);
  };
  CHECK(traffic("hcom_allGather__077_0_1", 5) == "RDMA[] 3 in 6; RDMA[3.0] 1 in 6; wait 1");
  CHECK(traffic("hcom_allGather__077_0_1", 3) == "wait 3");
  CHECK(traffic("hcom_send__077_0_1", 2) == "RDMA[] 3 in 4; RDMA[3.0] 1 in 4; wait 0");
}

TEST_CASE("an operator's transfers are summed by link") {
  StageTest test(register_tasks_stages, "run_links");
  RunBuilder built(test, "hcom_allReduce__077_0_1");
  built.add(0, "Memcpy", "HCCS", 1'000'000);
  built.add(1, "Memcpy", "HCCS_SW", 2'000'000);
  built.add(1, "Memcpy", "ON_CHIP", 5'000'000).target.reset();
  built.add(1, "Memcpy", "HCCS", 9'000'000).source.reset();
  std::string text;
  for (const LinkTransfer& link : built.result().records<LinkTransfer>()) {
    text += fmt::format("{}-{} {} {:g} {:g}; ", link.source, link.target, link.transport.view(),
                        link.size_mb, link.bandwidth_gb_s);
  }
  CHECK(text == "0-1 HCCS 3 1.5; 0-0 LOCAL 5 5; ");
}

TEST_CASE("a link is named after its last transfer, taking the planes as they start") {
  StageTest test(register_tasks_stages, "run_links");
  RunBuilder built(test, "hcom_allReduce__077_0_1");
  built.add(1, "Notify_Wait");
  built.add(0, "Memcpy", "PCIE", 1'000'000).start += one_ms / 2;
  built.add(1, "Memcpy", "HCCS", 1'000'000);
  CHECK(built.result().records<LinkTransfer>().at(0).transport == "PCIE");
}

}  // namespace
}  // namespace tracemill::tasks
