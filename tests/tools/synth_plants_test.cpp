#include <map>

#include "tests/support/command.hpp"
#include "tests/tools/simulated.hpp"

namespace tracemill::synth {
namespace {

// A 910B2, in FLOP and bytes a millisecond.
constexpr double peak = 24 * 1800e3 * 8192;
constexpr double memory_rate = 1200e6;
constexpr double tokens = 8192;
constexpr double layer_weights = 4096.0 * (4 * 4096 + 3 * 11008);
constexpr double attention_flops = 7 * 2 * tokens * 2048 * 4096;

double true_saving(const std::string& line) {
  return number_after(truth_of("--ranks 2 --layers 1 --steps 2 --noise 0 " + line), "saving_ms");
}

// The first row of a type in a kernel table, by column.
std::map<std::string, std::string> first_row(const std::string& table, const std::string& type) {
  const auto cells = [&](std::size_t start) {
    std::vector<std::string> found(1);
    bool quoted = false;
    for (const char letter : table.substr(start, table.find('\n', start) - start)) {
      if (letter == '"') {
        quoted = !quoted;
      } else if (letter == ',' && !quoted) {
        found.emplace_back();
      } else {
        found.back() += letter;
      }
    }
    return found;
  };
  const auto names = cells(0);
  const auto values = cells(table.rfind('\n', table.find("," + type + ",")) + 1);
  REQUIRE(names.size() == values.size());
  std::map<std::string, std::string> row;
  for (std::size_t index = 0; index < names.size(); ++index) row[names[index]] = values[index];
  return row;
}

TEST_CASE("synth: a planted kernel's saving is what the change takes off it") {
  CHECK(true_saving("--plant memory_bound:count=5") ==
        about(4 * 2 * tokens * 12288 * 2 / memory_rate));
  const double hidden_pass = 2 * tokens * 4096 * 2 / memory_rate;
  CHECK(true_saving("--plant conversion:count=6") == about(6 * hidden_pass / 0.4));
  CHECK(true_saving("--plant aicpu:ms=3") == about(3 - hidden_pass));
  CHECK(true_saving("--plant slow_matrix:rate=0.25") ==
        about(3 * 2 * tokens * 4099 * 4099 / (0.85 * peak)));
  // The noise of everything else is the same with and without it.
  CHECK(number_after(truth_of("--ranks 1 --plant aicpu:ms=0"), "saving_ms") == 0);
}

TEST_CASE("synth: communication's savings are from overlap, buckets and microbatches") {
  // Each of two ranks sends half the gradients. The last microbatch has nothing to hide behind.
  CHECK(true_saving("--plant exposed_communication --microbatches 4") ==
        about(3 * (layer_weights / 19.5e6 + 0.036)));
  // Each message pays for its start, its link's latency, its release and the gap to the next.
  CHECK(true_saving("--plant small_messages:count=101") ==
        doctest::Approx(100 * (0.030 + 0.003 + 0.003 + 0.001)).epsilon(0.02));
  // With one microbatch, a stage idles while the other computes. Two halve that.
  const Simulated alone("--ranks 1 --layers 1 --chip 910B2 --noise 0");
  const double saving = true_saving("--plant pipeline_bubble --pipeline-stages 2 --microbatches 1");
  CHECK(saving > 0.42 * alone.simulation.step_time_ms());
  CHECK(saving < 0.55 * alone.simulation.step_time_ms());
}

TEST_CASE("synth: host gaps idle the device, under the names that profilers give them") {
  const std::map<std::string, std::string> names = {{"operator", "PyNativeFrontendTask::NonZero"},
                                                    {"sync", "AscendCL@aclrtSynchronizeStream"},
                                                    {"gc", "Python GC"}};
  for (const auto& cause : names) {
    const std::string plant = "--plant host_gaps:ms=20,cause=" + cause.first;
    CHECK(true_saving(plant + " --microbatches 2") == about(20));
    const test::Folder folder;
    REQUIRE(run_command(arguments(folder.path("job"), "--ranks 1 --layers 1 --steps 1 " + plant)) ==
            0);
    REQUIRE(test::run_tracemill({"run", folder.path("job"), "-o", folder.path("out")}).status == 0);
    CHECK_CONTAINS(folder.read("out/node0_41000_20251009020000000_ascend_ms/"
                               "ASCEND_PROFILER_OUTPUT/trace_view.json"),
                   cause.second);
  }
}

TEST_CASE("synth: on a chip, shapes, counters and the truth agree") {
  const test::Folder folder;
  const std::string line = "--ranks 1 --layers 1 --steps 1 --chip 910B4 --plant conversion";
  REQUIRE(run_command(arguments(folder.path("job"), line)) == 0);
  const std::string files =
      "job/node0_41000_20251009020000000_ascend_ms/"
      "PROF_000001_20251009020000000_SIMULATEDCAPTURE/";
  const std::string info = folder.read(files + "device_0/info.json.0");
  CHECK_CONTAINS(info, R"("ai_core_num": 20, "aiv_num": 40, "aic_frequency": "1650")");
  const std::string table =
      folder.read(files + "mindstudio_profiler_output/op_summary_20251009020000.csv");
  const auto product = first_row(table, "MatMulV2");
  CHECK(product.at("Input Shapes") == "8192,4096;12288,4096");
  CHECK(product.at("Block Dim") == "20");
  CHECK(std::stod(product.at("aic_total_cycles")) / std::stod(product.at("aicore_time(us)")) ==
        about(20 * 1650));
  CHECK(std::stod(product.at("aic_mac_time(us)")) * 20 * 1650 * 8192 ==
        about(2 * tokens * 4096 * 12288));
  CHECK(first_row(table, "TransData").at("Output Shapes") == "256,512,16,16");

  const std::string truth = truth_of(line);
  const double tflop = (6 * tokens * layer_weights + attention_flops) / 1e12;
  CHECK(number_after(truth, "peak_tflops") == about(270.3));
  CHECK(number_after(truth, "tflop_per_step") == about(tflop));
  CHECK(number_after(truth, "mfu_pct") ==
        about(100 * tflop / 270.3e-3 / number_after(truth, "step_time_ms")));
}

TEST_CASE("synth: the well-tuned job leaves under 1% to idling and communication together") {
  const Simulated simulated("--preset well-tuned");
  for (const Step& step : simulated.steps(2)) {
    Nanoseconds transferring = 0;
    for (const Execution& execution : step.executions) {
      if (execution.is_communication() && execution.operation->phase == Phase::update) {
        transferring += execution.transfers.front().duration;
      }
    }
    // The last layer's gradients, which nothing can hide, take half as long as the all-gather.
    CHECK(transferring * 3 / 2 + total_duration(Overlap(step).free) < step.window.duration() / 100);
  }
  CHECK(number_after(truth_of("--preset well-tuned"), "mfu_pct") > 75);
}

TEST_CASE("synth: inference has decode and prefill passes, and no markers") {
  const std::string line = "--ranks 2 --tensor-parallel 2 --inference --steps 7 --prefill-every 5";
  const Simulated simulated(line);
  CHECK(simulated.calls(0, "PromptFlashAttention").size() == 2 * 2);
  CHECK(simulated.calls(0, "IncreFlashAttention").size() == 5 * 2);
  const std::vector<Step> passes = simulated.steps(0);
  CHECK(passes.at(5).window.duration() > 10 * passes.at(4).window.duration());
  // A decode pass must at least read its half of two layers' weights.
  CHECK(to_milliseconds(passes.at(4).window.duration()) > 2 * layer_weights / memory_rate);
  CHECK_CONTAINS(truth_of(line), R"({"kind": "prefill", "ms": )");

  const test::Folder folder;
  REQUIRE(run_command(arguments(folder.path("job"), line)) == 0);
  REQUIRE(test::run_tracemill({"run", folder.path("job"), "-o", folder.path("out")}).status == 0);
  const std::string timeline = folder.read(
      "out/node0_41000_20251009020000000_ascend_ms/ASCEND_PROFILER_OUTPUT/trace_view.json");
  CHECK_CONTAINS(timeline, "IncreFlashAttention");
  CHECK(timeline.find("ProfilerStep") == std::string::npos);
}

}  // namespace
}  // namespace tracemill::synth
