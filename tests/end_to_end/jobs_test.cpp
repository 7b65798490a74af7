// Two simulated profiling windows under one INPUT.
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("a slow rank is found in its own window alone, in a single run and in shards") {
  const Folder folder;
  const auto window = [&](const char* name, const std::vector<std::string>& more) {
    std::vector<std::string> words = {
        "synth", folder.path(name), "--layers", "1", "--steps", "3", "--ranks-per-host",
        "2",     "--clock-skew",    "90"};
    words.insert(words.end(), more.begin(), more.end());
    REQUIRE(run_tracemill(words).status == 0);
  };
  window("in/step_1", {"--fault", "slow_compute:ranks=2,factor=1.5"});
  window("in/step_11", {"--start-time", "2025-10-09T02:01:00", "--first-step", "11"});

  const Finished single = run_tracemill({"run", folder.path("in"), "-o", folder.path("single")});
  CHECK(single.status == 0);
  CHECK_CONTAINS(
      single.out,
      "2 jobs, each in jobs/; the top-level results are those of step_11\n  step_1: 4 ranks");
  CHECK_CONTAINS(folder.read("single/jobs/step_1/summary.json"),
                 R"("kind":"slow_compute","ranks":[2])");
  CHECK_CONTAINS(folder.read("single/jobs/step_11/summary.json"), R"("findings":[])");
  CHECK(folder
            .differences("single/jobs/step_11/cluster_analysis_output",
                         "single/cluster_analysis_output")
            .empty());
  CHECK_CONTAINS(
      folder.read("single/jobs/step_1/cluster_analysis_output/cluster_communication.json"),
      "step1\"");
  CHECK_CONTAINS(folder.read("single/summary.json"),
                 R"("assessment":{"state":"faults","message":"step_1: )");
  CHECK_FALSE(folder.list("single/jobs/step_1/evidence").empty());
  CHECK(
      run_tracemill({"compare", folder.path("single"), folder.path("single/jobs/step_1")}).status ==
      4);

  for (const char* shard : {"1/2", "0/2"}) {
    run_tracemill({"run", folder.path("in"), "-o", folder.path("sharded"), "--shard", shard});
  }
  CHECK(run_tracemill({"merge", folder.path("sharded")}).status == 0);
  CHECK(join(folder.differences("single", "sharded"), " ") == "");

  const Finished again =
      run_tracemill({"run", folder.path("single"), "-o", folder.path("again"), "-p", "cluster"});
  CHECK(again.says("2 jobs"));
  CHECK_FALSE(again.says("earlier run's results"));

  // The newest window loses its last rank, which nothing but the older one shows.
  const std::string last = folder.list("in/step_11").back();
  folder.remove("in/step_11/" + last.substr(0, last.find('/')));
  const Finished lacking = run_tracemill({"run", folder.path("in"), "-o", folder.path("single")});
  CHECK(lacking.status == 3);
  CHECK(lacking.says("rank 3 of step_11 missing"));
  CHECK(folder.read("single/report.html") == folder.read("single/jobs/step_1/report.html"));
  CHECK(folder.exists("single/profiler/framework_raw_3.csv"));
}

}  // namespace
}  // namespace tracemill::test
