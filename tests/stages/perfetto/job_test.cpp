// Planning traces of several ranks, and writing them within a size.

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/perfetto/records.hpp"
#include "stages/perfetto/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::perfetto {
namespace {

using Windows = std::vector<TracePlan::Window>;
constexpr Nanoseconds millisecond = 1'000'000;

/// Step n takes the nth millisecond. Rank r's clock is r microseconds ahead.
struct Planning {
  explicit Planning(const char* type) : test(register_perfetto_stages, type) {}

  analysis::Rank& add_rank(int number, bool with_timeline = true) {
    test.rank(number).file("file", "[]", with_timeline ? role::timeline : role::kernel_details);
    analysis::Rank& rank = *analysis->add_ranks();
    rank.set_rank(number);
    rank.set_clock_offset_ns(Nanoseconds{1000} * number);
    for (int step = 1; step <= 3; ++step) {
      analysis::RankStep& added = *rank.add_steps();
      added.set_number(step);
      added.set_start_ns(step * millisecond + rank.clock_offset_ns());
      added.set_end_ns(added.start_ns() + millisecond);
    }
    return rank;
  }

  void add_finding(int culprit, int healthy) const {
    analysis::Finding& finding = *analysis->add_findings();
    finding.set_worst_step(2);
    finding.set_worst_rank(culprit);
    finding.set_healthy_rank(healthy);
  }

  std::vector<TracePlan> run() {
    test.feed_from_job("analysis", Batch<AnalysisRecord>(std::vector<AnalysisRecord>{{analysis}}));
    result = test.run();
    return result.records<TracePlan>();
  }

  StageTest test;
  std::shared_ptr<analysis::JobAnalysis> analysis = std::make_shared<analysis::JobAnalysis>();
  StageResult result;
};

TEST_CASE("the job's plan aligns the chosen ranks and joins those that met") {
  Planning job("perfetto_plan");
  for (const int rank : {0, 2, 10}) job.add_rank(rank);
  job.add_rank(3, false);
  job.add_rank(4).clear_clock_offset_ns();
  analysis::Arrival& arrival = *job.analysis->add_arrivals();
  arrival.set_last_rank(10);
  arrival.set_last_start_ns(50'000);
  for (const int rank : {0, 2}) {
    arrival.add_waiting_ranks(rank);
    arrival.add_waiting_start_ns(30'000);
  }
  job.test.option("ranks", "2-10");

  const std::vector<TracePlan> plans = job.run();
  CHECK(job.result.table() ==
        "rank,file,label,clock_offset_us\n2,job.pftrace,Rank 02,2.000\n"
        "4,job.pftrace,Rank 04,0.000\n10,job.pftrace,Rank 10,10.000\n");
  REQUIRE(plans.at(0).meetings.size() == 1);
  REQUIRE(plans.at(2).meetings.size() == 1);
  CHECK(plans[0].meetings[0].flow == plans[2].meetings[0].flow);
  CHECK(plans[0].meetings[0].last_start == 42'000);
  CHECK_CONTAINS(job.result.problem_lines(), "trace_view.json) for rank 3");
  CHECK_CONTAINS(job.result.problem_lines(), "leaves the clock of rank 4 as it is");
  CHECK(job.result.exit_status == 0);
}

TEST_CASE("steps and a time range become windows on the rank's own clock") {
  Planning job("perfetto_plan");
  job.add_rank(5);
  job.test.option("steps", "'1,3'").option("from_ms", "0.5").option("to_ms", "2.25");
  job.test.option("per_rank", "true");
  const TracePlan plan = job.run().at(0);
  CHECK(plan.file == "perfetto/rank_5.pftrace");
  CHECK(plan.windows == Windows{{1'505'000, 2'005'000}, {3'005'000, 3'255'000}});
}

TEST_CASE("a job without any timeline does not pass for a success") {
  Planning job("perfetto_plan");
  job.add_rank(0, false);
  job.add_rank(1, false);
  CHECK(job.run().empty());
  CHECK(job.result.exit_status != 0);
  CHECK_CONTAINS(job.result.problem_lines(),
                 "no Perfetto trace is written: there is no timeline (msprof_*.json or "
                 "trace_view.json) for ranks 0-1");
}

TEST_CASE("wrong ranks and time ranges are mistakes in the pipeline") {
  Planning job("perfetto_plan");
  job.test.option("ranks", "all").option("from_ms", "5").option("to_ms", "5");
  std::string message;
  try {
    job.run();
  } catch (const std::exception& error) {
    message = error.what();
  }
  CHECK_CONTAINS(message, "'all' is not a list of ranks");
  CHECK_CONTAINS(message, "to_ms must be greater than from_ms");
}

TEST_CASE("evidence sets the culprit beside a healthy rank for the worst step") {
  Planning job("evidence_plan");
  analysis::Rank& healthy = job.add_rank(0);
  job.add_rank(1).mutable_steps(1)->set_end_ns(3'501'000);
  job.add_rank(2, false);

  SUBCASE("of a healthy job there is none") {
    CHECK(job.run().empty());
  }
  SUBCASE("for the top findings whose culprit has a timeline") {
    job.add_finding(2, 0);
    job.add_finding(1, 0);
    job.add_finding(0, 1);
    job.test.option("findings", "2");
    const std::vector<TracePlan> plans = job.run();
    REQUIRE(plans.size() == 2);
    CHECK(plans[0].file == "evidence/finding_2.pftrace");
    CHECK(plans[0].label == "Rank 0 (healthy)");
    CHECK(plans[0].windows == Windows{{2'000'000, 3'000'000}});
    CHECK(plans[1].label == "Rank 1 (culprit)");
    CHECK(plans[1].windows == Windows{{2'001'000, 3'501'000}});
  }
  SUBCASE("by the step's start, if the clocks are not tied") {
    healthy.clear_clock_offset_ns();
    healthy.mutable_steps(1)->set_start_ns(2'000'400);
    job.add_finding(1, 0);
    CHECK(job.run().at(1).clock_offset == 600);
  }
}

/// Each rank has a byte that describes its tracks, and then the given bytes for steps 1, 2, ...
struct Writing {
  void add_rank(TracePlan plan, const std::vector<std::string>& steps, bool is_whole = true) {
    std::vector<TraceChunk> chunks{{.file = plan.file, .bytes = "#"}};
    for (const std::string& bytes : steps) chunks.push_back({plan.file, std::ssize(chunks), bytes});
    if (is_whole) chunks.push_back({.file = plan.file});
    test.rank(plan.rank).feed("chunks", std::move(chunks));
    test.feed_from_job("plan", Batch<TracePlan>(std::vector{std::move(plan)}));
  }

  StageTest test{register_perfetto_stages, "perfetto_writer"};
};

TEST_CASE("a size limit cuts the same last steps from every rank") {
  const auto write = [](std::int64_t max_size, const char* second_file = "job") {
    Writing job;
    job.add_rank({.file = second_file, .rank = 1, .max_size = max_size}, {"A", "BBBB", "C"});
    job.add_rank({.file = "job", .rank = 0, .max_size = max_size}, {"a", "b", "c"});
    return job.test.run();
  };
  CHECK(write(0).files.at("job") == "#abc#ABBBBC");
  CHECK(write(11).problem_lines().empty());
  CHECK(write(10).files.at("job") == "#ab#ABBBB");
  CHECK(write(5, "other").files.at("job") == "#a");

  const StageResult cut = write(8);
  CHECK(cut.files.at("job") == "#a#A");
  CHECK_CONTAINS(cut.problem_lines(), "to fit max_size, the Perfetto trace leaves out steps 2-3");
  CHECK(cut.exit_status == 0);

  const StageResult refused = write(3);
  CHECK(refused.files.empty());
  CHECK_CONTAINS(refused.problem_lines(), "even one step takes 4 bytes, and max_size is 3");
  CHECK(refused.exit_status != 0);
}

TEST_CASE("a rank whose packets stop short is left out, and named") {
  Writing job;
  job.add_rank({.file = "job", .rank = 0}, {"a"}, false);
  SUBCASE("beside a whole one") {
    job.add_rank({.file = "job", .rank = 1}, {"b"});
    const StageResult result = job.test.run();
    CHECK(result.files.at("job") == "#b");
    CHECK_CONTAINS(result.problem_lines(), "the Perfetto trace leaves out rank 0");
    CHECK(result.announcements == std::vector<std::string>{"Perfetto trace of 1 rank: job"});
  }
  SUBCASE("alone") {
    CHECK_CONTAINS(job.test.run().problem_lines(), "no Perfetto trace is written: no event");
  }
}

TEST_CASE("only evidence that was written is passed on") {
  Writing job;
  job.add_rank({.file = "first", .rank = 0, .finding = 0}, {"a"}, false);
  job.add_rank({.file = "second", .rank = 1, .finding = 1}, {"b"});
  const std::vector<EvidenceFile> evidence = job.test.run().records<EvidenceFile>();
  REQUIRE(evidence.size() == 1);
  CHECK(evidence[0].finding == 1);
  CHECK(evidence[0].path == "second");
}

}  // namespace
}  // namespace tracemill::perfetto
