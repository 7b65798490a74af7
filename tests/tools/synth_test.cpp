#include <algorithm>
#include <cstdlib>
#include <map>

#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tests/support/folder.hpp"
#include "tests/tools/simulated.hpp"

namespace tracemill::synth {
namespace {

using test::Folder;

TEST_CASE("synth: a seed gives the same bytes whatever the threads, and another seed does not") {
  const Folder folder;
  for (const std::string kind : {"", " --analysed", " --raw"}) {
    const std::string job = "--pipeline-stages 2 --layers 1 --steps 2 --fault stall:ranks=1" + kind;
    REQUIRE(run_command(arguments(folder.path("a"), job + " --threads 1")) == 0);
    REQUIRE(run_command(arguments(folder.path("b"), job + " --threads 2")) == 0);
    REQUIRE(run_command(arguments(folder.path("c"), job + " --seed 2")) == 0);
    CHECK(folder.list("a").size() >= 4 * 8);
    CHECK(folder.differences("a", "b").empty());
    CHECK_FALSE(folder.differences("a", "c").empty());
  }
}

TEST_CASE("synth: a collective waits for its last member and ends on all together") {
  const Simulated simulated(
      "--ranks 16 --pipeline-stages 4 --tensor-parallel 2 --ranks-per-host 3 --microbatches 6 "
      "--steps 2 --run-ahead --fault slow_compute:ranks=5");
  std::map<std::pair<int, int>, std::vector<Execution>> meetings;
  for (int rank = 0; rank < 16; ++rank) {
    for (const Step& step : simulated.steps(rank)) {
      for (const Execution& execution : step.executions) {
        REQUIRE(execution.device.start > execution.launch.end);
        if (execution.group != nullptr) {
          meetings[{execution.group->index, execution.sequence}].push_back(execution);
        }
      }
    }
  }
  // A step has 48 all-reduces in each of 8 tensor groups, 12 transfers in each of 12 pairs of
  // stages, 3 collectives in each of 8 data groups, and one over the world.
  REQUIRE(meetings.size() == 2 * (48 * 8 + 12 * 12 + 3 * 8 + 1));
  for (const auto& meeting : meetings) {
    const std::vector<Execution>& members = meeting.second;
    const Execution& first = members.front();
    REQUIRE(members.size() == first.group->members.size());
    Nanoseconds last_start = 0;
    for (const Execution& member : members) {
      last_start = std::max(last_start, member.device.start);
      REQUIRE(std::abs(member.device.end - first.device.end) <= 2 * microsecond);
    }
    REQUIRE(first.last_arrival == last_start);
    REQUIRE(first.device.end > last_start);
    const bool receives = members.back().operation->collective == &receive;
    REQUIRE((first.operation->collective == &send) == receives);
  }
}

TEST_CASE("synth: computing, exposed communication and free time fill each step") {
  const Simulated simulated("--ranks 16 --run-ahead");
  for (const Step& step : simulated.steps(3)) {
    const Overlap overlap(step);
    const Nanoseconds exposed = total_duration(overlap.exposed);
    CHECK(total_duration(overlap.computing) + exposed + total_duration(overlap.free) ==
          step.window.duration());
    CHECK(exposed > 0);
    CHECK(exposed < total_duration(overlap.communication));
  }
}

TEST_CASE("synth: only a host that runs ahead ends a step before its device") {
  const Step waiting = Simulated("").steps(0).at(2);
  CHECK(waiting.marker.end > waiting.executions.back().device.end);
  const Step ahead = Simulated("--run-ahead").steps(0).at(2);
  CHECK(ahead.marker.end < ahead.executions.back().device.start);
}

TEST_CASE("synth: faults cost what the model says") {
  // One layer computes for 5.92 ms, 3.39 of them in MatMulV2, and the rest of a step for 0.199.
  const std::string pair = "--ranks 2 --layers 1";
  CHECK(cost_ms(pair, "slow_compute:ranks=1,factor=2") == about(6.119));
  CHECK(cost_ms(pair, "slow_compute:ranks=all,factor=2,op=MatMulV2") == about(3.39));
  CHECK(cost_ms(pair, "data_wait:host=node0,ms=7") == about(7));
  CHECK(cost_ms(pair, "stall:ranks=0,ms=50,steps=2,4") == about(2 * 50.0 / 5));
  // The reduce-scatter and the all-gather each put 16 MB on the link.
  CHECK(cost_ms(pair, "slow_link:ranks=0,1,factor=3") == about(2 * 2 * 16 / 19.5));
  CHECK(cost_ms(pair + " --ranks-per-host 1", "slow_link:ranks=0,1,factor=3") ==
        about(2 * 2 * 16 / 11.5));
  CHECK(cost_ms(pair + " --pipeline-stages 2 --microbatches 1", "stage_imbalance:factor=1.5") ==
        about(5.92 / 2));
  // Its 19 launches outlast the device's work, which took about 8 ms.
  const double host_bound = cost_ms(pair, "host_bound:ranks=1,launch_us=2000");
  CHECK(host_bound > 19 * 2 - 8.5);
  CHECK(host_bound < 19 * 2);
}

TEST_CASE("synth: a fault leaves the noise as it was") {
  const std::string job = "--pipeline-stages 2";
  const Simulated healthy(job);
  const Simulated faulty(job + " --fault slow_compute:ranks=1 --fault stage_imbalance:stage=1");
  CHECK(healthy.kernel_times(0) == faulty.kernel_times(0));
  CHECK(healthy.kernel_times(0) != healthy.kernel_times(1));
  CHECK(healthy.kernel_times(1) != faulty.kernel_times(1));
  CHECK(healthy.kernel_times(2).back() == faulty.kernel_times(2).back());
}

TEST_CASE("synth: the truth file prices each fault against the job without that one") {
  const Folder folder;
  REQUIRE(run_command(arguments(
              folder.path("job"),
              "--ranks 2 --ranks-per-host 1 --rotate-hosts 1 --clock-skew 90 --noise 0 --analysed "
              "--fault data_wait:host=node0,ms=9 --fault data_wait:ranks=0,ms=4 --truth " +
                  folder.path("truth.json"))) == 0);
  const std::string truth = folder.read("truth.json");
  CHECK(number_after(truth, "step_time_ms") - number_after(truth, "healthy_step_time_ms") ==
        about(9));
  CHECK(number_after(truth, "cost_ms") == about(9 - 4));
  CHECK_CONTAINS(truth, R"({"kind": "data_wait", "ranks": [0], "cost_ms": 0.000000})");
  CHECK_CONTAINS(truth, R"("rank": 1, "host": "node0", "device": 0, "stage": 0, )"
                        R"("clock_offset_us": 90000000)");
}

TEST_CASE("synth: it replaces its own captures and touches nothing else") {
  const Folder folder;
  const std::string tiny = "--ranks 1 --layers 1 --steps 1";
  folder.write("mine/notes.txt", "keep");
  const test::Finished refused = test::run_tracemill({"synth", folder.path("mine")});
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "mine holds files that synth did not write");
  CHECK(folder.list("mine") == std::vector<std::string>{"notes.txt"});

  REQUIRE(run_command(arguments(folder.path("job"), tiny)) == 0);
  CHECK(folder.exists("job/node0_41000_20251009020000000_ascend_ms/FRAMEWORK/mindspore.op_range"));
  folder.write("job/real_ascend_ms/notes.txt", "keep");
  REQUIRE(run_command(arguments(folder.path("job"),
                                tiny + " --start-time 2026-02-28 --mindspore-version 2.5")) == 0);
  CHECK_FALSE(folder.exists("job/node0_41000_20251009020000000_ascend_ms"));
  CHECK(folder.exists("job/node0_41000_20260228000000000_ascend_ms/FRAMEWORK/op_range_0"));
  CHECK(folder.read("job/real_ascend_ms/notes.txt") == "keep");
}

// The two share no code, so each checks the other.
TEST_CASE("synth: analysing a job gives the tables that the simulation itself would write") {
  const Folder folder;
  for (const std::string variant :
       {"", "--mindspore-version 2.5 --sends shared --overhang 5 --fault lengths",
        "--mindspore-version 2.6 --mode eager --run-ahead"}) {
    CAPTURE(variant);
    const std::string job =
        "--pipeline-stages 2 --layers 1 --steps 2 --ranks-per-host 2 "
        "--clock-skew 90 " +
        variant;
    REQUIRE(run_command(arguments(folder.path("job"), job)) == 0);
    REQUIRE(run_command(arguments(folder.path("expected"), job + " --analysed")) == 0);
    folder.remove("out");
    REQUIRE(test::run_tracemill({"run", folder.path("job"), "-o", folder.path("out")}).status == 0);
    const std::string tables = "/node1_41021_20251009020000000_ascend_ms/ASCEND_PROFILER_OUTPUT/";
    for (const char* table : {"step_trace_time.csv", "kernel_details.csv"}) {
      CHECK(folder.read("out" + tables + table) == folder.read("expected" + tables + table));
    }
  }
}

TEST_CASE("synth: options override their preset") {
  const Options options = parse_options({"job", "--steps", "3", "--preset", "benchmark"}).value();
  CHECK(options.steps == 3);
  CHECK(options.pipeline_stages == 2);
}

TEST_CASE("synth: a wrong command line says what is wrong") {
  const std::pair<const char*, const char*> cases[] = {
      {"--ranks 0", "--ranks must be from 1 to 65536, not 0"},
      {"--ranks many", "('many') for option '--ranks' is invalid"},
      {"--noise nan", "--noise must be from 0 to 5"},
      {"--rank 2", "unrecognised option '--rank'"},
      {"--ranks 6 --pipeline-stages 4", "--ranks 6 is not a multiple of --pipeline-stages 4"},
      {"--mindspore-version 2.4", "must be 2.5, 2.6 or 2.7, not '2.4'"},
      {"--mode lazy", "must be graph or eager"},
      {"--start-time 2025-02-30", "--start-time must be like 2025-10-09"},
      {"--preset big", "must be benchmark, analysed-cluster or well-tuned"},
      {"--no-kernel-details", "needs --analysed"},
      {"--fault slow", "--fault slow: unknown kind; the kinds are slow_compute, host_bound"},
      {"--fault stall", "give either ranks= or host="},
      {"--fault stall:3", "expected key=value, not '3'"},
      {"--fault stall:ranks=4", "ranks must be from 0 to 3, not '4'"},
      {"--fault stall:ranks=1,steps=9", "steps must be from 1 to 5, not '9'"},
      {"--fault stall:ranks=1,ranks=2", "ranks is given twice"},
      {"--fault data_wait:host=node1", "no host is named 'node1'"},
      {"--fault data_wait:ranks=1,factor=2",
       "unknown key 'factor'; this kind takes ranks, host, ms"},
      {"--fault slow_compute:ranks=1,op=Conv2D", "no operator has type 'Conv2D'"},
      {"--fault slow_link:ranks=1", "a link needs two ranks"},
      {"--ranks 16 --fault slow_link:ranks=0,5", "exchange no data; rank 0 sends to 1"},
      {"--sends often", "--sends must be one of pairs, shared, batched, not 'often'"},
      {"--tensor-fusion sequence", "needs --tensor-parallel 2 or more"},
      {"--expert-parallel 3", "must divide the number of data-parallel replicas"},
      {"--dispatch fused", "needs --expert-parallel 2 or more"},
      {"--raw --expert-parallel 2 --dispatch fused", "--raw goes with none of"},
      {"--chunks 2", "need --pipeline-stages 2 or more"},
      {"--pipeline-stages 2 --chunks 3", "--layers must be a multiple of --chunks"},
      {"--pipeline-stages 2 --chunks 2 --microbatches 3",
       "must be a multiple of --pipeline-stages"},
      {"--profile 2-4", "--profile must be from 2 to 3, not '4'"},
      {"--chip 310", "--chip must be 910B2 or 910B4, not '310'"},
      {"--plant weeds", "--plant weeds: unknown kind; the kinds are exposed_communication"},
      {"--plant host_gaps:cause=tea", "cause must be operator, sync or gc, not 'tea'"},
      {"--plant pipeline_bubble:ms=1", "unknown key 'ms'; this kind takes none"},
      {"--plant pipeline_bubble", "needs --pipeline-stages 2 or more"},
      {"--plant aicpu --plant aicpu", "takes each kind once"},
      {"--ranks 1 --plant small_messages", "need data-parallel training"},
      {"--plant aicpu --expert-parallel 2", "neither --expert-parallel nor --tensor-fusion"},
      {"--chip 910B4 --ranks 3 --tensor-parallel 3", "must divide the model's 32 heads"},
      {"--chip 910B4 --pipeline-stages 2 --fault stage_imbalance", "cannot go with --chip"},
      {"--inference --analysed", "--inference goes with none of"},
      {"--prefill-every 4", "needs --inference"},
      {"--fault hot_expert", "needs --expert-parallel 2 or more"},
      {"--fault stage_imbalance", "needs --pipeline-stages 2 or more"},
  };
  for (const auto& wrong : cases) CHECK_CONTAINS(complaint(wrong.first), wrong.second);
}

}  // namespace
}  // namespace tracemill::synth
