#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/register.hpp"
#include "stages/digest/digest_record.hpp"
#include "tests/stages/diagnosis/job_script.hpp"
#include "tests/support/check.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test {
namespace {

using doctest::Approx;

/// Rank 1 arrives 3 ms late at each all-reduce. Steps differ in length, as real ones do.
JobScript one_late(int ranks, int ranks_per_host = 8) {
  JobScript job(ranks, ranks_per_host);
  job.data_parallel(5, [&](int rank, int step) {
    job.idle(rank, 1);
    job.compute(rank, (rank == 1 ? 13 : 10) + 0.2 * (step - 3));
  });
  return job;
}

std::vector<int> ranks_in(const analysis::RankSet& set) {
  return {set.ranks().begin(), set.ranks().end()};
}

TEST_CASE("a step is split into compute, transfer, waiting and idle") {
  const auto analysis = one_late(2).diagnose();
  CHECK(analysis.step_time_ms() == Approx(16));
  const analysis::Breakdown& victim = analysis.ranks(0).mean();
  CHECK(victim.compute_ms() == Approx(10));
  CHECK(victim.transfer_ms() == Approx(2));
  CHECK(victim.waiting_ms() == Approx(3));
  CHECK(victim.idle_ms() == Approx(1));
  CHECK(analysis.ranks(1).mean().waiting_ms() == 0);
  CHECK(analysis.breakdown().waiting_ms() == Approx(1.5));

  REQUIRE(analysis.collectives_size() == 1);
  CHECK(analysis.collectives(0).calls() == Approx(1));
  CHECK(analysis.collectives(0).waiting_ms() == Approx(1.5));
  CHECK(analysis.collectives(0).transfer_ms() == Approx(2));
  CHECK(analysis.collectives(0).latest_rank() == 1);

  REQUIRE(analysis.arrivals_size() == 5);
  const analysis::Arrival& arrival = analysis.arrivals(0);
  CHECK(arrival.last_rank() == 1);
  CHECK(arrival.waiting_ranks(0) == 0);
  CHECK(arrival.last_start_ns() - arrival.waiting_start_ns(0) == 3'000'000);
}

TEST_CASE("waiting that compute hides is not part of the step") {
  JobScript job(2);
  job.compute(0, 10);
  job.compute(1, 13);
  job.meet({0, 1}, "world", 4, "allreduce", 2);
  job.end_step();
  const auto analysis = job.diagnose();
  CHECK(analysis.ranks(0).mean().waiting_ms() == Approx(1));
  CHECK(analysis.ranks(0).mean().transfer_ms() == Approx(4));
  CHECK(analysis.ranks(1).mean().transfer_ms() == Approx(2));
}

TEST_CASE("steps that were left out count for nothing") {
  JobScript job = one_late(2);
  for (const int rank : {0, 1}) job.digest(rank).mutable_steps()->DeleteSubrange(1, 3);
  const auto analysis = job.diagnose();
  CHECK(findings_of(analysis) == "slow_compute 1 3.00");
  CHECK(analysis.collectives(0).calls() == Approx(1));
}

TEST_CASE("clock offsets come from the ends of collectives") {
  JobScript job = one_late(4, 2);
  job.shift_clock(2, -90'000);
  job.shift_clock(3, -90'000);
  const auto analysis = job.diagnose();
  CHECK(analysis.ranks(1).clock_offset_ns() == 0);
  CHECK(analysis.ranks(3).clock_offset_ns() == -90'000'000'000);
  CHECK(analysis.ranks(3).mean().waiting_ms() == Approx(3));
}

TEST_CASE("ranks of one host share a clock, unless they clearly do not") {
  JobScript job = one_late(4);
  job.shift_clock(2, 0.01);
  job.shift_clock(3, 500);
  const auto analysis = job.diagnose();
  CHECK(analysis.ranks(2).clock_offset_ns() == 0);
  CHECK(analysis.ranks(3).clock_offset_ns() == 500'000'000);
}

TEST_CASE("a rank that nothing ties to the others has no offset") {
  JobScript job = one_late(3, 2);
  job.digest(2).clear_communication();
  const auto analysis = job.diagnose();
  CHECK_FALSE(analysis.ranks(2).has_clock_offset_ns());
  CHECK(limit_of(analysis, "clock_unknown") ==
        "Nothing ties the clock of rank 2 to the lowest rank's.");
  CHECK_CONTAINS(limit_of(analysis, "no_communication"), "No communication operators for rank 2");
}

TEST_CASE("shifted sequence numbers are noticed and undone") {
  for (const int shifted_rank : {0, 2}) {
    for (const int shift : {1, 2, 1000}) {
      CAPTURE(shifted_rank);
      CAPTURE(shift);
      JobScript job = one_late(3, 1);
      for (auto& number : *job.digest(shifted_rank).mutable_communication()->mutable_sequence()) {
        number += shift;
      }
      const auto analysis = job.diagnose();
      CHECK(analysis.ranks(2).clock_offset_ns() == 0);
      CHECK(findings_of(analysis) == "slow_compute 1 3.00");
      CHECK_CONTAINS(limit_of(analysis, "shifted_sequence"),
                     "out of line for rank " + std::to_string(shifted_rank));
    }
  }
  CHECK(limit_of(one_late(3).diagnose(), "shifted_sequence") == "");
}

TEST_CASE("operators without sequence numbers are matched by their order") {
  JobScript job = one_late(2);
  for (const int rank : {0, 1}) {
    for (auto& number : *job.digest(rank).mutable_communication()->mutable_sequence()) number = -1;
  }
  CHECK(findings_of(job.diagnose()) == "slow_compute 1 3.00");
}

TEST_CASE("a group known by the last digits of its hash joins the full one") {
  JobScript job = one_late(2);
  digest::Group& group = *job.digest(1).mutable_communication()->mutable_groups(0);
  group.set_hash("rld");
  group.set_abbreviated(true);
  const auto analysis = job.diagnose();
  CHECK(analysis.layout().groups_size() == 1);
  CHECK(findings_of(analysis) == "slow_compute 1 3.00");
}

TEST_CASE("stages are inferred, and sends in a whole pipeline's group are paired by time") {
  JobScript job(6);
  for (int step = 0; step < 2; ++step) {
    for (const int first : {0, 1}) {
      const std::string group = "pipe" + std::to_string(first);
      job.compute(first, 5);
      job.send(first, first + 2, group, 1);
      job.compute(first + 2, 5);
      job.send(first + 2, first + 4, group, 1);
      job.compute(first + 4, 5);
    }
    for (const int first : {0, 2, 4}) job.meet({first, first + 1}, std::to_string(first), 1);
    job.meet({0, 1, 2, 3, 4, 5}, "world", 1);
    job.end_step();
  }
  const auto analysis = job.diagnose();
  REQUIRE(analysis.layout().stages_size() == 3);
  CHECK(ranks_in(analysis.layout().stages(1)) == std::vector{2, 3});
  CHECK(ranks_in(analysis.layout().peer_sets(analysis.ranks(5).peers())) == std::vector{4, 5});
  CHECK(analysis.ranks(4).mean().waiting_ms() == Approx(11));
  CHECK(limit_of(analysis, "unmatched") == "");
}

TEST_CASE("matches that contradict each other do not hang the replay") {
  JobScript job(2);
  for (int step = 0; step < 3; ++step) {
    job.compute(0, 10);
    job.compute(1, 13);
    job.meet({0, 1}, "first", 0.01);
    job.meet({0, 1}, "second", 0.01);
    job.end_step();
  }
  digest::Communication& swapped = *job.digest(1).mutable_communication();
  swapped.mutable_groups()->SwapElements(0, 1);
  const auto analysis = job.diagnose();
  REQUIRE(analysis.findings_size() == 1);
  CHECK(analysis.findings(0).ranks(0) == 1);
}

TEST_CASE("jobs with nothing to compare say so") {
  CHECK_FALSE(JobScript(0).diagnose().has_step_time_ms());
  CHECK_CONTAINS(limit_of(JobScript(2).diagnose(), "no_steps"), "for ranks 0-1: not judged");
  CHECK_CONTAINS(limit_of(one_late(1).diagnose(), "one_rank"), "nothing is compared");
}

TEST_CASE("the diagnosis stage takes stored digests") {
  JobScript job = one_late(2);
  StageTest test(register_diagnosis_stages, "diagnosis");
  for (const int rank : {0, 1}) {
    test.rank(rank).feed(
        "digests", std::vector<DigestRecord>{{std::make_shared<digest::Digest>(job.digest(rank))}});
  }
  const auto records = test.run().records<AnalysisRecord>();
  REQUIRE(records.size() == 1);
  CHECK(findings_of(*records[0].analysis) == "slow_compute 1 3.00");
}

TEST_CASE("findings become rows") {
  const JobScript job = one_late(2);
  StageTest test(register_diagnosis_stages, "findings");
  test.feed_from_job("analysis", Batch<AnalysisRecord>({job.record()}));
  const std::string table = test.run().table();
  CHECK_CONTAINS(table, "kind,ranks,hosts,cost_ms,unmasked_cost_ms,operators,worst_step,message");
  CHECK_CONTAINS(table, "\nslow_compute,1,,");
  CHECK_CONTAINS(table, ",MatMul,");
}

TEST_CASE("the verdict goes to summary.json and the console") {
  JobScript job = one_late(2, 1);
  job.shift_clock(1, 1.5);
  StageTest test(register_diagnosis_stages, "verdict");
  test.rank(0).rank(1).feed_from_job("analysis", Batch<AnalysisRecord>({job.record()}));
  const StageResult result = test.run();
  std::string summary = result.summary_json;
  std::erase(summary, ' ');
  CHECK_CONTAINS(summary, R"("step_time_ms":16.0)");
  CHECK_CONTAINS(summary, R"("clock_offset_us":1500.000)");
  CHECK_CONTAINS(summary, R"({"kind":"slow_compute","ranks":[1],"hosts":["node1"],"cost_ms":3.0)");
  REQUIRE(result.announcements.size() >= 4);
  CHECK(result.announcements[0] ==
        "Step time: 16.0 ms (compute 11.5 ms, transfer 2.00 ms, waiting 1.50 ms, idle 1.00 ms)");
  CHECK(result.announcements[1] == "Coverage: 2 of 2 ranks, 5 steps");
  CHECK(result.announcements.end()[-3] ==
        "Assessment: faults. Slow compute on rank 1 costs 19% of the step.");
  CHECK_CONTAINS(summary,
                 R"("coverage":{"ranks":2,"job_ranks":2,"steps":5,"steps_from":"markers"})");
  CHECK_CONTAINS(summary, R"({"part":"waiting","kind":"slow_compute","ms":1.5})");
  CHECK_CONTAINS(result.announcements.back(), "1. slow_compute: Rank 1 (node1) computes");
}

}  // namespace
}  // namespace tracemill::test
