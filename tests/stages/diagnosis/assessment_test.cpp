#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/register.hpp"
#include "tests/stages/diagnosis/job_script.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/digest.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test {
namespace {

JobScript with_compute(double ms, double second_rank_ms) {
  JobScript job(2);
  job.data_parallel(3, [&](int rank, int) { job.compute(rank, rank == 1 ? second_rank_ms : ms); });
  return job;
}

TEST_CASE("the assessment is the first state that applies, and claims only what was judged") {
  CHECK(with_compute(38, 48).diagnose().assessment().state() == "faults");
  CHECK(JobScript(2).diagnose().assessment().state() == "not_judged");
  CHECK(with_compute(2, 2).diagnose({1}).assessment().state() == "incomplete");
  CHECK(with_compute(2, 2).diagnose().assessment().message() ==
        "No rank is at fault, but 50% of the step is communication that nothing overlaps.");

  analysis::JobAnalysis sound = with_compute(38, 38).diagnose();
  CHECK(sound.assessment().state() == "healthy");
  CHECK(sound.assessment().message() ==
        "No fault shows in 3 steps of 2 ranks. Not judged: links, data loading.");
  sound.mutable_coverage()->set_damaged(true);
  CHECK(assess(sound).state() == "incomplete");
}

TEST_CASE("any stage's finding, from a capture too, makes the job's state faults") {
  const JobScript job = with_compute(38, 38);
  StageTest test(register_diagnosis_stages, "assessment");
  test.feed_from_job("analysis", Batch<AnalysisRecord>({job.record()}));
  test.rank(1).feed("findings",
                    std::vector<Finding>{{"hot_chip", {1}, 4, "It is hot.", "Cool it."}});
  const StageResult result = test.run();
  const AnalysisRecord assessed = result.records<AnalysisRecord>().at(0);
  CHECK(assessed.analysis->assessment().message() == "Hot chip on rank 1 costs 10% of the step.");
  CHECK(AnalysisView(assessed).findings().at(0).advice == "Cool it.");
}

analysis::JobAnalysis assessed_with(const JobScript& job, Opportunity opportunity) {
  StageTest test(register_diagnosis_stages, "assessment");
  test.feed_from_job("analysis", Batch<AnalysisRecord>({job.record()}));
  test.feed_from_job("opportunities", Batch<Opportunity>({std::move(opportunity)}));
  return *test.run().records<AnalysisRecord>().at(0).analysis;
}

TEST_CASE("a large loss counts whichever rules ran, and however little can be saved") {
  const Opportunity slight{.kind = "conversion", .cost_ms = 0.1, .saving_ms = 0.1};
  CHECK(assessed_with(with_compute(2, 2), slight).assessment().message() ==
        "No rank is at fault, but 50% of the step is communication that nothing overlaps.");
  CHECK(assessed_with(with_compute(38, 38), slight).assessment().state() == "healthy");

  const auto hidden = assessed_with(with_compute(38, 38), {.kind = "aicpu", .cost_ms = 10});
  CHECK(hidden.opportunities().empty());
  CHECK(hidden.assessment().message() ==
        "No rank is at fault, but 25% of the step goes to operators on the AI CPU.");
}

TEST_CASE("a change saves only what someone was waiting for") {
  const JobScript job = with_compute(10, 13);
  const AnalysisView view(job.record());
  CHECK(view.saving_ms({.less_compute_ms = {{0, 5}}}) == doctest::Approx(0));
  CHECK(view.saving_ms({.less_compute_ms = {{1, 5}}}) == doctest::Approx(3));
  CHECK(view.saving_ms({.transfer_ms = [](const Call& call) { return call.transfer_ms / 4; }}) ==
        doctest::Approx(1.5));
  CHECK(view.parts_by_rank().at(0).waiting_ms == doctest::Approx(3));
  CHECK(view.collectives().at(0).exposed_ms == doctest::Approx(2));
}

TEST_CASE("a digest can be read without its stored form") {
  JobScript job = with_compute(10, 13);
  const DigestView view({std::make_shared<digest::Digest>(job.digest(1))});
  CHECK(view.rank() == 1);
  CHECK(view.steps().at(2).computing == 13'000'000);
  CHECK(view.kernels_by_type().at(0).type == "MatMul");
}

}  // namespace
}  // namespace tracemill::test
