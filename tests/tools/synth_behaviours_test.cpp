#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "tests/tools/simulated.hpp"
#include "tools/synth/measurement.hpp"

namespace tracemill::synth {
namespace {

// Of one layer's passes, in milliseconds: attention, and all else with the embedding and the loss.
constexpr double attention_ms = 2.08;
constexpr double linear_ms = 3.84 + 0.044;
constexpr double experts_ms = 2.38;

double true_cost(const std::string& line) {
  return number_after(truth_of(line + " --noise 0 --layers 1"), "cost_ms");
}

TEST_CASE("synth: an imbalance costs what spreading its work would save") {
  // The long replica does 1.5 and 2.25 times the work, and the mean is 1.25 and 1.625.
  CHECK(true_cost("--ranks 2 --fault long_sequences:ranks=1,factor=1.5") ==
        about(0.25 * linear_ms + 0.625 * attention_ms));
  CHECK(true_cost("--ranks 2 --fault long_sequences:ranks=all") == about(0));
  // Three parts in six, of four ranks' tokens, are twice a fair share.
  const std::string experts = "--expert-parallel 4 --fault hot_expert:factor=3";
  CHECK(true_cost(experts) == about(experts_ms));
  CHECK(true_cost(experts + ",ranks=2") == about(experts_ms));
  CHECK(true_cost(experts + " --dispatch fused") == about(experts_ms));
  // One microbatch passes through the stages in turn, wherever the work is.
  const std::string stages = "--ranks 2 --pipeline-stages 2 --fault stage_imbalance:factor=1.5";
  CHECK(std::abs(true_cost(stages + " --microbatches 1")) < 0.01);
  // Each further microbatch takes 1.5 layers' time instead of 1.25.
  CHECK(true_cost(stages + " --microbatches 9") - true_cost(stages + " --microbatches 5") ==
        about(4 * 0.25 * 5.92));
}

TEST_CASE("synth: changing lengths cost the longest replica's excess over the mean") {
  const std::string line = "--fault lengths:spread=0.3";
  const Simulated simulated(line + " --noise 0 --layers 1");
  double excess = 0;
  std::set<std::ptrdiff_t> longest;
  for (int step = 0; step < 5; ++step) {
    std::vector<double> times;
    for (int rank = 0; rank < 4; ++rank) {
      const auto tokens = simulated.calls(rank, "SwiGlu").at(step).work.tokens;
      const double length = static_cast<double>(tokens) / 8192;
      times.push_back(linear_ms * length + attention_ms * length * length);
    }
    excess += std::ranges::max(times) - (times[0] + times[1] + times[2] + times[3]) / 4;
    longest.insert(std::ranges::max_element(times) - times.begin());
  }
  CHECK(longest.size() > 1);
  CHECK(true_cost(line) == about(excess / 5));
  CHECK_CONTAINS(truth_of(line), R"("kind": "load_imbalance", "ranks": [],)");
}

TEST_CASE("synth: a replica shares its sequences, and shapes show them") {
  const test::Folder folder;
  const std::string line =
      "--ranks 8 --pipeline-stages 2 --tensor-parallel 2 --layers 1 --steps 1 --analysed "
      "--profile 0,7 --fault long_sequences:ranks=2,factor=1.5";
  REQUIRE(run_command(arguments(folder.path("job"), line)) == 0);
  const std::string table =
      "_20251009020000000_ascend_ms/ASCEND_PROFILER_OUTPUT/kernel_details.csv";
  CHECK_CONTAINS(folder.read("job/node0_41000" + table), "4,32,2048,128");
  CHECK_CONTAINS(folder.read("job/node0_41049" + table), "4,32,3072,128");
  CHECK_FALSE(folder.exists("job/node0_41007" + table));
  CHECK_CONTAINS(truth_of(line), R"("kind": "load_imbalance", "ranks": [7],)");
  CHECK_CONTAINS(truth_of(line), R"("culprits": [2, 3, 6, 7])");
}

TEST_CASE("synth: peers wait inside fused kernels, which count as computing") {
  const std::map<std::string, std::string> kernels = {
      {"--tensor-parallel 2 --tensor-fusion all-reduce", "MatmulAllReduce"},
      {"--tensor-parallel 2 --tensor-fusion sequence", "MatmulReduceScatter"},
      {"--expert-parallel 2 --dispatch fused", "MoeDistributeCombineV2"}};
  for (const auto& variant : kernels) {
    CAPTURE(variant.first);
    const Simulated simulated("--ranks 2 --fault slow_compute:ranks=1,factor=2 " + variant.first);
    const Execution waiting = simulated.calls(0, variant.second).at(0);
    const Execution late = simulated.calls(1, variant.second).at(0);
    CHECK(waiting.device.duration() > late.device.duration() + 500 * microsecond);
    CHECK(std::abs(waiting.device.end - late.device.end) <= 2 * microsecond);
    CHECK(waiting.is_communication() == variant.second.starts_with("Matmul"));
    const auto computing = [&](int rank) {
      return static_cast<double>(total_duration(Overlap(simulated.steps(rank).at(1)).computing));
    };
    CHECK(computing(0) > 0.85 * computing(1));
  }
}

TEST_CASE("synth: every schedule runs each pass once, in order, and never deadlocks") {
  for (const int stages : {2, 3, 4}) {
    for (const char* variant :
         {"--sends shared", "--sends batched", "--chunks 3", "--chunks 3 --sends batched"}) {
      CAPTURE(variant);
      const Simulated simulated(fmt::format(
          "--ranks {0} --pipeline-stages {0} --microbatches 12 --layers 3 --steps 1 {1}", stages,
          variant));
      // By microbatch, and then by the place that the pass should have in its journey.
      std::map<int, std::map<int, Interval>> journeys;
      for (int rank = 0; rank < stages; ++rank) {
        for (const Execution& call : simulated.calls(rank, "Add")) {
          const Operation& operation = *call.operation;
          const int place =
              operation.phase == Phase::forward ? operation.layer : 1000 - operation.layer;
          REQUIRE(journeys[operation.microbatch].emplace(place, call.device).second);
        }
      }
      REQUIRE(journeys.size() == 12);
      for (const auto& journey : journeys) {
        REQUIRE(std::ssize(journey.second) == 2 * 3 * stages);
        REQUIRE(std::ranges::is_sorted(journey.second, {},
                                       [](const auto& pass) { return pass.second.start; }));
      }
    }
  }
}

TEST_CASE("synth: interleaving shortens the bubble, and sends to several partners") {
  const std::string job =
      "--pipeline-stages 4 --microbatches 8 --layers 8 --steps 1 --noise 0 --sends batched";
  const Simulated plain(job);
  const Simulated interleaved(job + " --chunks 2");
  // A bubble of three microbatches is halved, at the price of twice the sends.
  const double gain = plain.simulation.step_time_ms() - interleaved.simulation.step_time_ms();
  CHECK(gain == doctest::Approx(1.5 * 8 * 5.92).epsilon(0.1));
  std::set<int> partners;
  const Step step = interleaved.steps(0).at(0);
  for (const Execution& execution : step.executions) {
    if (execution.transfers.size() < 2 || execution.operation->role != Role::pipeline) continue;
    for (const Transfer& transfer : execution.transfers) partners.insert(transfer.destination);
  }
  CHECK(partners == std::set{1, 3});
}

TEST_CASE("synth: throttling and scattered pauses cost what they last") {
  CHECK(true_cost("--fault throttle:ranks=1,factor=2") == about((6.119 - 0.045) * 3 / 5));

  const std::string pauses = "--ranks 1 --steps 200 --fault pauses:ms=1,chance=0.5";
  const Simulated paused(pauses + " --layers 1");
  std::vector<double> lengths;
  double total = 0;
  for (int step = 0; step < 200; ++step) {
    if (const auto pause = paused.job.pause(paused.job.faults()[0], 0, step)) {
      total += lengths.emplace_back(to_milliseconds(pause->duration));
    }
  }
  std::ranges::sort(lengths);
  CHECK(lengths.size() > 80);
  CHECK(lengths.size() < 120);
  CHECK(lengths.back() > 10 * lengths[lengths.size() / 2]);
  CHECK(true_cost(pauses) == about(total / 200));

  // Queued kernels hide up to a step's work of each collection.
  const std::string collections = "--ranks 1 --fault gc:ms=100,chance=1";
  double collecting = 0;
  for (const Step& step : Simulated(collections + " --layers 1").steps(0)) {
    collecting += to_milliseconds(step.activities.at(0).time.duration()) / 5;
  }
  CHECK(true_cost(collections) < collecting);
  CHECK(true_cost(collections) > collecting - 6.2);
  CHECK_CONTAINS(truth_of(collections), R"("planted": "gc", "paused": [0])");
}

TEST_CASE("synth: drift and overhang change the record, not the job") {
  const std::string job = "--ranks 2 --ranks-per-host 1 --batch 256";
  const Simulated drifting(job + " --clock-drift 100");
  const Simulated overhanging(job + " --overhang 5");
  CHECK(drifting.simulation.step_time_ms() == overhanging.simulation.step_time_ms());
  const Step step = drifting.steps(1).back();
  CHECK(as_measured(drifting.job, 0, step).window.end == step.window.end);
  CHECK(std::abs(as_measured(drifting.job, 1, step).window.end - step.window.end -
                 step.window.end / 10'000) <= 1);
  const Step measured = as_measured(overhanging.job, 1, step);
  CHECK(Overlap(measured).computing.size() < Overlap(step).computing.size() / 2);
  for (std::size_t index = 0; index < step.executions.size(); ++index) {
    REQUIRE(measured.executions[index].device.end - step.executions[index].device.end <= 5000);
  }
}

TEST_CASE("synth: an absent culprit's truth names its unseen group") {
  const std::string job = "--ranks 8 --tensor-parallel 4 --fault slow_compute:ranks=6 --profile ";
  CHECK_CONTAINS(truth_of(job + "0,4"), R"("kind": "unseen_rank", "ranks": [5, 6, 7],)");
  CHECK_CONTAINS(truth_of(job + "0-3"), R"("kind": "unseen_rank", "ranks": [6],)");
  CHECK_CONTAINS(truth_of(job + "0,6"), R"("kind": "slow_compute", "ranks": [6],)");
}

}  // namespace
}  // namespace tracemill::synth
