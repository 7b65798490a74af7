// Simulated jobs as databases, against the text that the simulator writes of the same jobs.
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "tests/end_to_end/synthesized_job.hpp"
#include "tests/support/database.hpp"

namespace tracemill::test::databases {
namespace {

TEST_CASE("database: a simulated job gets the verdict of its text form") {
  const std::vector<std::pair<std::string, std::string>> jobs = {
      {"", ""},
      {" --pipeline-stages 2 --microbatches 2 --run-ahead --fault stall:ranks=1", ""},
      {" --framework torch --fault data_wait:ranks=3", ""},
      {" --framework torch --ranks-per-host 1 --fault slow_link:ranks=1,2", ""},
      {" --ranks-per-host 2 --fault slow_compute:ranks=3", " --one-process"}};
  std::set<std::string> verdicts;
  for (const auto& [job, form] : jobs) {
    const std::string options = "--layers 1 --steps 3" + job;
    CAPTURE(options);
    const auto [ours, our_cost] =
        SynthesizedJob(fmt::format("{} --database{}", options, form)).verdict();
    const auto [theirs, their_cost] = SynthesizedJob(options).verdict();
    CHECK(ours == theirs);
    CHECK(our_cost == doctest::Approx(their_cost).epsilon(0.01));
    verdicts.insert(ours);
  }
  CHECK(verdicts.size() == jobs.size());
}

TEST_CASE("database: with MindSpore's files beside it, it gives the results of its export") {
  const std::string options = "--ranks 2 --layers 1 --steps 2";
  const SynthesizedJob job(options + " --database");
  const SynthesizedJob text(options);
  job.run("mindspore");
  text.run("mindspore");
  for (const char* name : {"/step_trace_time.csv", "/memory_record.csv", "/operator_memory.csv",
                           "/communication_matrix.json"}) {
    CHECK_MESSAGE(job.read(job.find("out", name)) == text.read(text.find("out", name)), name);
  }
  CHECK_CONTAINS(job.read(job.find("out", "/kernel_details.csv")), "KernelLaunch");
  CHECK_CONTAINS(job.read(job.find("out", "/trace_view.json")), "mindspore_to_npu");
}

TEST_CASE("database: torch_npu's host files go with msprof's database, and yield to its own") {
  const std::string options = "--framework torch --ranks 1 --layers 1 --steps 2";
  const SynthesizedJob job(options);
  job.run("mindspore");
  const std::string steps = job.read(job.find("out", "/step_trace_time.csv"));
  job.remove("out");

  const std::string exported = job.find("in", "/op_summary_20251009020000.csv");
  const std::string prof = exported.substr(0, exported.find("/mindstudio_profiler_output"));
  job.remove(prof + "/mindstudio_profiler_output");
  const SynthesizedJob msprofs(options + " --database --one-process");
  job.write(prof + "/msprof_20251009020000.db", msprofs.read(msprofs.find("in", ".db")));
  job.run("mindspore");
  // The simulator's text cuts Free between steps, which changes torch_npu's sum for the first.
  CHECK(job.read(job.find("out", "/step_trace_time.csv"))
            .ends_with(steps.substr(steps.find("\n0,2,"))));
  CHECK(job.read(job.find("out", "/kernel_details.csv")).starts_with("Step Id,Device_id,"));
  CHECK_CONTAINS(job.read(job.find("out", "/operator_details.csv")), "aten::");
  CHECK_CONTAINS(job.read(job.find("out", "/memory_record.csv")), "PTA+GE");

  const SynthesizedJob torchs(options + " --database");
  const std::string own = torchs.find("in", ".db");
  job.write(own, torchs.read(own));
  job.run("mindspore");
  torchs.run("mindspore");
  for (const char* name : {"/trace_view.json", "/operator_memory.csv"}) {
    CHECK_MESSAGE(job.read(job.find("out", name)) == torchs.read(torchs.find("out", name)), name);
  }
}

TEST_CASE("database: one of several devices is a rank for each") {
  const SynthesizedJob job(
      "--ranks 4 --ranks-per-host 2 --layers 1 --steps 2 --database --one-process");
  job.run("mindspore");
  CHECK(job.find("out", "/device_1/profiler_info_3.json") != "");
  CHECK(job.read("out/summary.json").find("unmatched_flow") == std::string::npos);
  const std::string trace =
      job.read(job.find("out", "/device_1/ASCEND_PROFILER_OUTPUT/trace_view.json"));
  CHECK(contains(trace, "NPU 1"));
  CHECK_FALSE(contains(trace, "NPU 0"));
}

TEST_CASE("database: a rank that lost tasks accuses nobody, and one that lost memory is judged") {
  const SynthesizedJob job("--framework torch --layers 1 --steps 3 --database");
  const auto loses_timing = [&](const std::string& sql) {
    Database(job.path(job.find("in", "_profiler_1.db"))).run(sql);
    const Finished run =
        run_tracemill({"run", job.path("in"), "-o", job.path("out"), "-p", "cluster"});
    CHECK(run.status == 3);
    CHECK_CONTAINS(run.out, "Findings: none");
    return run.says("Timing data was lost for rank 1");
  };
  SUBCASE("memory") {
    CHECK_FALSE(loses_timing("UPDATE OP_MEMORY SET size = NULL"));
  }
  SUBCASE("cells") {
    CHECK(loses_timing("UPDATE TASK SET endNs = 0 WHERE rowid % 2"));
  }
  SUBCASE("whole rows") {
    CHECK(loses_timing("DELETE FROM TASK WHERE rowid > 50"));
  }
  SUBCASE("the tasks") {
    CHECK(loses_timing("DROP TABLE TASK"));
  }
  SUBCASE("the kernels") {
    CHECK(loses_timing("DROP TABLE COMPUTE_TASK_INFO"));
  }
  SUBCASE("the operators") {
    CHECK(loses_timing("DROP TABLE COMMUNICATION_OP"));
  }
}

}  // namespace
}  // namespace tracemill::test::databases
