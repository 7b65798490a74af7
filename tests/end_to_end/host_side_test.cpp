// Hosts, their gaps and inferred steps, from simulated captures to what the commands say.
#include <algorithm>
#include <map>

#include <simdjson.h>

#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

struct SimulatedRuns {
  Folder folder;
  simdjson::dom::parser parser;

  /// A word that starts with / is a path in the folder.
  Finished command(const std::string& line) const {
    std::vector<std::string> words;
    for (const std::string_view word : split(line, ' ')) {
      words.emplace_back(word.starts_with('/') ? folder.path(word.substr(1)) : word);
    }
    return run_tracemill(words);
  }

  std::string succeed(const std::string& line) const {
    const Finished finished = command(line);
    REQUIRE_MESSAGE(finished.status == 0, line, ": ", finished.err);
    return finished.out;
  }

  /// Valid until the next call.
  simdjson::dom::element json(const std::string& file) { return parser.parse(folder.read(file)); }

  /// By kind and name, having checked that they add up to the idle time.
  std::map<std::string, double> host_gaps(const std::string& out) {
    const simdjson::dom::element summary = json(out + "/summary.json");
    std::map<std::string, double> gaps;
    double total = 0;
    for (const simdjson::dom::element gap : summary["host_gaps"]) {
      const std::string name = std::string(gap["kind"]) + ' ' + std::string(gap["name"]);
      total += gaps[name] = double(gap["ms"]);
    }
    CHECK(total == doctest::Approx(double(summary["breakdown"]["idle_ms"])));
    return gaps;
  }
};

TEST_CASE_FIXTURE(SimulatedRuns, "a slow host is found where a gap between batched sends recurs") {
  succeed(
      "synth /job --ranks=8 --pipeline-stages=4 --tensor-parallel=2 --steps=5 --layers=1 "
      "--microbatches=2 --seed=170795 --ranks-per-host=4 --noise=1 --mode=eager --sends=batched "
      "--fault=host_bound:ranks=0,launch_us=1271");
  CHECK_CONTAINS(succeed("run /job -o /out -p cluster"), "faults. Host bound on rank 0 costs 27%");
}

TEST_CASE_FIXTURE(SimulatedRuns, "a group that an unseen link between hosts paces awaits nobody") {
  const std::string job =
      " --ranks=12 --tensor-parallel=4 --pipeline-stages=1 --ranks-per-host=6 --profile=0,4,8 "
      "--steps=3 --layers=1 --mode=graph --metadata --analysed";
  const auto verdict_on = [&](const std::string& name, const std::string& fault) {
    succeed("synth /" + name + job + fault);
    return command("run /" + name + " -o /" + name + "_out -p cluster").out;
  };
  CHECK_CONTAINS(verdict_on("sound", ""), "Findings: none");
  CHECK_CONTAINS(verdict_on("slow", " --fault=slow_compute:ranks=6,factor=1.8"), "ranks 5-7");
}

TEST_CASE_FIXTURE(SimulatedRuns, "each framework's gaps are named, before analysis and after") {
  std::string options;
  std::string name;
  const auto plant = [&](const char* framework, const char* cause, const char* expected) {
    SUBCASE(expected) {
      options = std::string(framework) + " --plant host_gaps:ms=8,cause=" + cause;
      name = expected;
    }
  };
  plant("mindspore", "operator", "launch NonZero");
  plant("mindspore", "sync", "sync aclrtSynchronizeStream");
  plant("torch", "operator", "launch aten::NonZero");
  plant("torch", "sync", "sync aten::item");
  plant("torch", "gc", "pause GC");
  succeed("synth /job --ranks 1 --layers 1 --steps 2 --noise 0 --framework " + options);
  succeed("run /job -o /out");
  CHECK(host_gaps("out")[name] == doctest::Approx(8).epsilon(0.03));
  succeed("run /out -o /again");
  CHECK(host_gaps("again")[name] == doctest::Approx(8).epsilon(0.03));
}

TEST_CASE_FIXTURE(SimulatedRuns,
                  "torch_npu's tables alone keep the wait for a step's first kernel") {
  succeed("synth /job --ranks 1 --layers 1 --steps 3 --framework torch --plant host_gaps:ms=8");
  succeed("run /job -o /out");
  const double step_ms = json("out/summary.json")["step_time_ms"];
  for (const std::string& file : folder.list("out")) {
    if (file.ends_with("trace_view.json")) folder.remove("out/" + file);
  }
  CHECK_CONTAINS(succeed("run /out -o /again"), "no host events say why");
  CHECK(double(json("again/summary.json")["step_time_ms"]) ==
        doctest::Approx(step_ms).epsilon(0.01));
}

TEST_CASE_FIXTURE(SimulatedRuns, "a slow host's idle time is not put down to its device") {
  succeed("synth /job --ranks 1 --layers 1 --steps 2 --fault host_bound:ranks=0,launch_us=900");
  succeed("run /job -o /out");
  auto gaps = host_gaps("out");
  CHECK(gaps["launch MatMulV2"] > 1);
  CHECK(gaps["other (between queued kernels)"] < 0.1);
}

TEST_CASE_FIXTURE(SimulatedRuns, "the console ends with the verdict and three opportunities") {
  succeed(
      "synth /job --ranks 2 --layers 1 --steps 2 --plant host_gaps:ms=12 --plant aicpu:ms=2 "
      "--plant exposed_communication --plant small_messages:count=60");
  const std::string console = succeed("run /job -o /out");
  std::string ending;
  const std::string verdict = console.substr(console.find("Assessment:"));
  for (const std::string_view line : split(verdict, '\n')) {
    if (!line.empty()) ending += std::string(line.substr(0, line.find(':'))) + '|';
  }
  CHECK(ending ==
        "Assessment|Findings|Opportunities|  1. exposed_communication|  2. host_gaps|"
        "  3. small_messages|  and 1 more in summary.json|Status|");
}

TEST_CASE_FIXTURE(SimulatedRuns, "digests made without host gaps merge, and say what they lack") {
  succeed("synth /job --ranks 2 --layers 1 --steps 2 --plant host_gaps:ms=8");
  const std::string released = built_file("stored_fixtures/version_1/configs/base.yaml");
  folder.write("p.yaml", "extends: " + released + R"(
sinks: {verdict: {type: verdict, inputs: [diagnosis]}}
)");
  for (const char* shard : {"0/2", "1/2"}) {
    command(std::string("run /job -o /out -p /p.yaml --shard ") + shard);
  }
  CHECK_CONTAINS(succeed("merge /out"), "The digest was made without host gaps for ranks 0-1");
  CHECK(json("out/summary.json")["host_gaps"].get_array().size() == 0);
  CHECK(double(json("out/summary.json")["breakdown"]["idle_ms"]) > 8);
}

TEST_CASE_FIXTURE(SimulatedRuns, "prefills and decodes are inferred, and kept apart") {
  succeed(
      "synth /job --ranks 2 --tensor-parallel 2 --layers 3 --inference --steps 7 "
      "--prefill-every 5 --noise 0 --truth /truth.json");
  const auto true_ms = [&](int pass) {
    return double(json("truth.json")["passes"].at(pass)["ms"]);
  };
  const double decode_ms = true_ms(2);
  const double prefill_ms = true_ms(5);
  CHECK_CONTAINS(succeed("run /job -o /out"), "Passes, by pattern: 5 decode, median ");
  const simdjson::dom::element summary = json("out/summary.json");
  CHECK(std::string(summary["coverage"]["steps_from"]) == "pattern");
  CHECK(summary["findings"].get_array().size() == 0);
  const simdjson::dom::element passes = summary["passes"];
  CHECK(double(passes.at(0)["median_ms"]) == doctest::Approx(decode_ms).epsilon(0.01));
  CHECK(std::string(passes.at(1)["kind"]) == "prefill");
  CHECK(double(passes.at(1)["p99_ms"]) == doctest::Approx(prefill_ms).epsilon(0.01));

  // The compatible files keep the profiler's one step.
  for (const std::string& file : folder.list("out")) {
    if (!file.ends_with("OUTPUT/step_trace_time.csv")) continue;
    CHECK(std::ranges::count(folder.read("out/" + file), '\n') == 2);
  }
}

TEST_CASE_FIXTURE(SimulatedRuns, "compare goes by inferred passes, whatever their number and mix") {
  const std::string job = " --ranks 1 --layers 1 --inference --noise 0 ";
  succeed("synth /before" + job + "--steps 8 --prefill-every 7");
  succeed("synth /mixed" + job + "--steps 12 --prefill-every 3");
  succeed("synth /slower" + job + "--steps 8 --prefill-every 7 --plant host_gaps:ms=1,cause=gc");
  const std::string same = succeed("compare /before /mixed");
  CHECK_CONTAINS(same, "Unchanged");
  CHECK_CONTAINS(same, "The prefill passes are judged apart");

  const Finished slower = command("compare /before /slower --json");
  CHECK(slower.status == 4);
  const simdjson::dom::element change = parser.parse(slower.out);
  CHECK(std::string(change["steps_from"]) == "pattern");
  CHECK(std::string(change["host_gaps"].at(0)["name"]) == "GC");
  CHECK(double(change["host_gaps"].at(0)["change_ms"]) == doctest::Approx(1).epsilon(0.1));
}

TEST_CASE_FIXTURE(SimulatedRuns, "a night exports the cost of its top opportunity") {
  succeed("synth /job --ranks 1 --layers 1 --steps 2 --noise 0 --plant host_gaps:ms=8");
  succeed("nightly /job --store /store --job job --label one");
  const std::string metrics = folder.read("store/job.prom");
  const std::string gauge = "\ntracemill_top_opportunity_cost_seconds{training_job=\"job\"} ";
  REQUIRE(contains(metrics, gauge));
  const double ms = 1000 * std::stod(metrics.substr(metrics.find(gauge) + gauge.size()));
  CHECK(ms == doctest::Approx(8).epsilon(0.05));
  CHECK_CONTAINS(folder.read("store/job.md"), "ms in NonZero");
}

}  // namespace
}  // namespace tracemill::test
