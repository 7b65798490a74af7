#include "tests/stages/diagnosis/job_script.hpp"
#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

/// Three steps of 10 ms of compute, or 13 on the slow ranks, and 2 ms of all-reduce.
JobScript with_slow_ranks(int ranks, const std::set<int>& slow, int steps = 3) {
  JobScript job(ranks);
  job.data_parallel(steps, [&](int rank, int) {
    job.compute(rank, 4, "Norm");
    job.compute(rank, slow.contains(rank) ? 9 : 6);
  });
  return job;
}

/// Ranks 0 and 1 pass one batch to ranks 2 and 3, which pass it back. Transfers take 1 ms.
JobScript pipeline(const std::vector<double>& compute_ms) {
  JobScript job(4);
  for (int step = 0; step < 3; ++step) {
    for (const int first : {0, 1}) {
      const std::string group = "pipe" + std::to_string(first);
      job.compute(first, compute_ms[first] / 2);
      job.send(first, first + 2, group, 1);
      job.compute(first + 2, compute_ms[first + 2]);
      job.send(first + 2, first, group, 1);
      job.compute(first, compute_ms[first] / 2);
    }
    job.meet({0, 1}, "front", 1);
    job.meet({2, 3}, "back", 1);
    job.meet({0, 1, 2, 3}, "world", 1);
    job.end_step();
  }
  return job;
}

/// Ranks 0 and 1 pass four batches on to ranks 2 and 3, and need nothing back.
JobScript streaming_pipeline(const std::vector<double>& batch_ms) {
  JobScript job(4);
  for (int step = 0; step < 3; ++step) {
    for (int batch = 0; batch < 4; ++batch) {
      for (const int first : {0, 1}) {
        job.compute(first, batch_ms[first]);
        job.send(first, first + 2, "pipe" + std::to_string(first), 1);
        job.compute(first + 2, batch_ms[first + 2]);
      }
    }
    job.meet({0, 1}, "front", 1);
    job.meet({2, 3}, "back", 1);
    job.meet({0, 1, 2, 3}, "world", 1);
    job.end_step();
  }
  return job;
}

/// Two pairs that all-reduce 40 MB, the first in `first_ms` and the second in 2 ms.
JobScript two_links(double first_ms, const std::string& first_transport = "HCCS") {
  JobScript job(4);
  for (int step = 0; step < 2; ++step) {
    for (int rank = 0; rank < 4; ++rank) job.compute(rank, 10);
    job.meet({0, 1}, "first", first_ms);
    job.meet({2, 3}, "second", 2);
    job.meet({0, 1, 2, 3}, "world", 1);
    job.end_step();
  }
  for (const int end : {0, 1}) {
    job.link(end, "first", end, 1 - end, 80, 2 * first_ms, first_transport);
    job.link(2 + end, "second", end, 1 - end, 80, 4);
  }
  return job;
}

TEST_CASE("healthy jobs have no findings") {
  CHECK(findings_of(with_slow_ranks(8, {}).diagnose()) == "");
  CHECK(findings_of(pipeline({10, 10, 10, 10}).diagnose()) == "");
  CHECK(findings_of(two_links(2.2).diagnose()) == "");
}

TEST_CASE("a difference within the chips' own variation is no finding") {
  JobScript job(2);
  job.data_parallel(3, [&](int rank, int) { job.compute(rank, rank == 1 ? 102 : 100); });
  CHECK(findings_of(job.diagnose()) == "");
}

TEST_CASE("a difference within the measured spread is no finding") {
  JobScript job(16);
  job.data_parallel(3, [&](int rank, int) { job.compute(rank, 100 + rank); });
  CHECK(findings_of(job.diagnose()) == "");
}

TEST_CASE("a slow rank is named with its operators, its cost and a healthy peer") {
  const analysis::JobAnalysis analysis = with_slow_ranks(4, {2}).diagnose();
  REQUIRE(findings_of(analysis) == "slow_compute 2 3.00");
  const analysis::Finding& finding = analysis.findings(0);
  CHECK(finding.message() ==
        "Rank 2 (node0) computes for 13.0 ms a step where its peers take 10.0 ms, mostly in "
        "MatMul. Fixing it would save 3.00 ms a step (20%).");
  REQUIRE(finding.operators_size() == 1);
  CHECK(finding.operators(0).culprit_ms() == doctest::Approx(9));
  CHECK(finding.operators(0).peer_ms() == doctest::Approx(6));
  CHECK(finding.worst_rank() == 2);
  CHECK(finding.healthy_rank() == 0);
  CHECK(finding.evidence(0).labels(2) == "step 3");
  CHECK(finding.evidence(0).culprit(2) == doctest::Approx(13));
  CHECK(finding.evidence(0).peers(2) == doctest::Approx(10));
}

TEST_CASE("slow ranks are found however many there are") {
  CHECK(findings_of(with_slow_ranks(2, {0}).diagnose()) == "slow_compute 0 3.00");
  CHECK(findings_of(with_slow_ranks(8, {1, 6}).diagnose()) == "slow_compute 1,6 3.00");
  CHECK(findings_of(with_slow_ranks(8, {4, 5, 6, 7}).diagnose()) == "slow_compute 4-7 3.00");
  CHECK(findings_of(with_slow_ranks(12, {0, 1, 2, 3, 4, 5, 6, 7}).diagnose()) ==
        "slow_compute 0-7 3.00");
}

TEST_CASE("ranks that fill a host are named by it") {
  const auto analysis = with_slow_ranks(16, {8, 9, 10, 11, 12, 13, 14, 15}).diagnose();
  REQUIRE(findings_of(analysis) == "slow_compute 8-15 3.00");
  CHECK(analysis.findings(0).hosts(0) == "node1");
  CHECK_CONTAINS(analysis.findings(0).message(), "Host node1 (ranks 8-15) computes for 13.0 ms");
}

TEST_CASE("one step is enough, and the analysis says what it cannot tell") {
  const auto analysis = with_slow_ranks(4, {1}, 1).diagnose();
  CHECK(findings_of(analysis) == "slow_compute 1 3.00");
  CHECK_CONTAINS(limit_of(analysis, "one_step"), "cannot be told from a passing one");
}

TEST_CASE("the verdict survives a wrong clock, a missing rank and a missing kernel table") {
  JobScript job = with_slow_ranks(16, {9});
  for (int rank = 8; rank < 16; ++rank) job.shift_clock(rank, 90'000);
  job.digest(9).clear_activity();
  const auto analysis = job.diagnose({3});
  CHECK(findings_of(analysis) == "slow_compute 9 3.00");
  CHECK_CONTAINS(limit_of(analysis, "no_kernel_times"), "No timeline or kernel table for rank 9");
}

TEST_CASE("a rank that lost data is not idle, and makes no other look slow") {
  JobScript job(2);
  job.data_parallel(3, [&](int rank, int step) {
    rank == 0 && step > 1 ? job.idle(rank, 10) : job.compute(rank, 10);
  });
  const auto analysis = job.diagnose({}, {0});
  CHECK(findings_of(analysis) == "");
  CHECK_CONTAINS(limit_of(analysis, "incomplete"), "Timing data was lost for rank 0");
}

TEST_CASE("compute that a transfer hides costs nothing") {
  JobScript job(2);
  for (int step = 0; step < 3; ++step) {
    job.compute(0, 10);
    job.compute(1, 15);
    job.meet({0, 1}, "world", 8, "allreduce", 5);
    job.end_step();
  }
  // Rank 1 computes 20 ms to rank 0's 15. A quarter comes off the 15 ms before the all-reduce.
  CHECK(findings_of(job.diagnose()) == "slow_compute 1 3.75");
}

TEST_CASE("a heavy stage is an imbalance, priced by moving its work") {
  // Four batches take 10 + 4 x 16 ms, and would take 5 x 13 with even stages.
  const auto analysis = streaming_pipeline({10, 10, 16, 16}).diagnose();
  REQUIRE(findings_of(analysis) == "stage_imbalance 2-3 9.00");
  CHECK_CONTAINS(analysis.findings(0).message(),
                 "ranks 2-3 compute for 64.0 ms a step where other stages take 40.0 ms");
  // With one batch the stages take turns, and it is all the same which of them does the work.
  CHECK(findings_of(pipeline({10, 10, 16, 16}).diagnose()) == "");
}

TEST_CASE("a slow rank in a pipeline is blamed, and its victims are not") {
  CHECK(findings_of(pipeline({10, 10, 10, 14}).diagnose()) == "slow_compute 3 4.00");
  CHECK(findings_of(pipeline({12, 10, 16, 16}).diagnose()) == "slow_compute 0 2.00");
}

TEST_CASE("ranks of different stages are not taken for peers when their partners are missing") {
  const auto analysis = pipeline({10, 10, 16, 16}).diagnose({1, 2});
  CHECK(analysis.layout().peer_sets_size() == 2);
  CHECK(findings_of(analysis) == "stage_imbalance 3 3.00");
  CHECK_CONTAINS(limit_of(analysis, "unmatched"), "operators of ranks 0,3 match none");
}

TEST_CASE("a cause whose effects cannot be followed is priced at its whole excess") {
  const auto without_partner = pipeline({10, 10, 10, 14}).diagnose({1});
  REQUIRE(findings_of(without_partner) == "slow_compute 3 4.00");
  CHECK_CONTAINS(without_partner.findings(0).message(), "would save up to 4.00 ms a step");

  JobScript silent = with_slow_ranks(64, {7});
  for (int rank = 0; rank < 64; ++rank) silent.digest(rank).clear_communication();
  CHECK(findings_of(silent.diagnose()) == "slow_compute 7 3.00");
}

TEST_CASE("gaps between kernels in every step are a slow host") {
  JobScript job(4);
  job.data_parallel(3, [&](int rank, int) { job.compute_with_gaps(rank, 10, rank == 1 ? 5 : 1); });
  const auto analysis = job.diagnose();
  REQUIRE(findings_of(analysis) == "host_bound 1 4.00");
  CHECK_CONTAINS(analysis.findings(0).message(),
                 "idles for 5.00 ms a step waiting for the host, against 1.00 ms");
}

TEST_CASE("a long fetch is blamed only for the time that the device idles") {
  const auto with_fetch = [](double fetch_ms, double exposed_ms) {
    JobScript job(4);
    job.data_parallel(3, [&](int rank, int) {
      rank == 3 ? job.fetch(rank, fetch_ms, exposed_ms) : job.fetch(rank, 1, 0);
      job.compute(rank, 10);
    });
    return findings_of(job.diagnose());
  };
  CHECK(with_fetch(6, 5) == "data_wait 3 5.00");
  CHECK(with_fetch(6, 2) == "data_wait 3 2.00");
  CHECK(with_fetch(6, 0) == "");
  CHECK(with_fetch(1, 1) == "host_bound 3 1.00");  // its host is not ahead, as the others' are
}

TEST_CASE("a pause in some steps is a stall, priced as a mean over all") {
  const auto with_pauses = [](int ranks, const std::set<int>& steps) {
    JobScript job(ranks);
    job.data_parallel(4, [&](int rank, int step) {
      job.idle(rank, rank == 1 && steps.contains(step) ? 21 : 1);
      job.compute(rank, 10);
    });
    return job.diagnose();
  };
  const auto once = with_pauses(2, {3});
  REQUIRE(findings_of(once) == "stall 1 5.00");
  CHECK(once.findings(0).worst_step() == 3);
  CHECK_CONTAINS(once.findings(0).message(), "Rank 1 (node0) stalls for 20.0 ms in step 3.");
  CHECK(findings_of(with_pauses(8, {1, 2, 4})) == "stall 1 15.00");
  CHECK(findings_of(with_pauses(8, {1, 2, 3, 4})) == "host_bound 1 20.00");
}

TEST_CASE("long kernels are a stall if they spare a step, however few") {
  const auto with_long_kernels = [](const std::set<int>& steps) {
    JobScript job(2);
    job.data_parallel(3, [&](int rank, int step) {
      job.compute(rank, rank == 1 && steps.contains(step) ? 16 : 10);
    });
    return findings_of(job.diagnose());
  };
  CHECK(with_long_kernels({1, 2}) == "stall 1 4.00");
  CHECK(with_long_kernels({1, 2, 3}) == "slow_compute 1 6.00");
}

TEST_CASE("a healthy host is not blamed for its first fetch, which nothing can hide") {
  JobScript job(2);
  job.data_parallel(4, [&](int rank, int step) {
    job.fetch(rank, 3, rank == 1 || step == 1 ? 3 : 0);
    job.compute_with_gaps(rank, 10, rank == 1 ? 8 : 0);
  });
  const auto analysis = job.diagnose();
  REQUIRE(analysis.findings_size() == 1);
  CHECK_CONTAINS(findings_of(analysis), "host_bound 1 ");
}

TEST_CASE("steps that a host ahead cut in the wrong places are compared as a whole") {
  const auto with_backlog = [](double second_rank_ms) {
    JobScript job(2);
    for (const int batches : {0, 0, 3}) {
      for (int batch = 0; batch < batches; ++batch) {
        job.compute(0, 10);
        job.compute(1, second_rank_ms);
        job.meet({0, 1}, "world", 2);
      }
      for (const int rank : {0, 1}) job.compute(rank, 1);
      job.end_step();
    }
    for (const int rank : {0, 1}) {
      for (digest::Step& step : *job.digest(rank).mutable_steps()) {
        step.set_host_start_ns(step.start_ns());
      }
    }
    return job.diagnose();
  };
  CHECK(findings_of(with_backlog(10)) == "");
  CHECK_CONTAINS(findings_of(with_backlog(13)), "slow_compute 1 ");
  CHECK_CONTAINS(limit_of(with_backlog(13), "blurred_steps"), "no launches were recorded");
}

TEST_CASE("equal numbers with steady ends are believed when one rank's steps lag") {
  JobScript job(2);
  job.data_parallel(8, [&](int rank, int) { job.compute(rank, 10); });
  constexpr std::int64_t step_ns = 12'000'000;
  for (digest::Step& step : *job.digest(1).mutable_steps()) {
    step.set_start_ns(step.start_ns() - step_ns);
    step.set_end_ns(step.end_ns() - step_ns);
  }
  const auto analysis = job.diagnose();
  CHECK(analysis.ranks(1).clock_offset_ns() == 0);
  CHECK(limit_of(analysis, "shifted_sequence") == "");
}

TEST_CASE("a slow loader limits another fix even if operations end just after their step") {
  // Rank 0's host needs 20 ms for each batch. Its device waits for 2, and then computes for 16.
  // Faster kernels only let rank 1 end the last of four steps 6 ms sooner.
  JobScript job(2);
  job.data_parallel(4, [&](int rank, int) {
    rank == 0 ? job.fetch(rank, 20, 2) : job.fetch(rank, 1, 0);
    job.compute(rank, rank == 0 ? 16 : 10);
  });
  digest::Digest& starved = job.digest(0);
  for (digest::Step& step : *starved.mutable_steps()) step.set_host_start_ns(step.start_ns());
  CHECK(findings_of(job.diagnose()) == "data_wait 0 2.00; slow_compute 0 0.75");

  for (auto& duration : *starved.mutable_communication()->mutable_duration_ns()) duration += 100;
  CHECK(findings_of(job.diagnose()) == "data_wait 0 2.00; slow_compute 0 0.75");
}

TEST_CASE("a cause that another hides is reported with what it will cost") {
  JobScript job(4);
  job.data_parallel(3, [&](int rank, int) {
    rank == 0 ? job.fetch(rank, 3, 3) : job.fetch(rank, 0, 0);
    job.compute(rank, rank == 2 ? 15 : 10);
  });
  const auto analysis = job.diagnose();
  REQUIRE(findings_of(analysis) == "slow_compute 2 2.00; data_wait 0 0.00");
  CHECK(analysis.findings(0).unmasked_cost_ms() == doctest::Approx(5));
  CHECK_CONTAINS(analysis.findings(1).message(), "once they are fixed it will cost 3.00 ms a step");
}

TEST_CASE("in a group of two, each rank can have a cause of its own") {
  JobScript job(2);
  job.data_parallel(3, [&](int rank, int) {
    rank == 0 ? job.fetch(rank, 3, 3) : job.fetch(rank, 0, 0);
    job.compute_with_gaps(rank, 10, rank == 1 ? 8 : 0);
  });
  CHECK(findings_of(job.diagnose()) == "host_bound 1 5.00; data_wait 0 0.00");

  JobScript stalled(2);
  stalled.data_parallel(3, [&](int rank, int step) {
    stalled.idle(rank, rank == 0 && step == 2 ? 30 : 0);
    stalled.compute_with_gaps(rank, 10, rank == 1 ? 6 : 0);
  });
  CHECK(findings_of(stalled.diagnose()) == "stall 0 8.00; host_bound 1 4.00");
}

TEST_CASE("a slow host that stays slow limits what another fix can save") {
  JobScript job(4);
  for (int step = 0; step < 3; ++step) {
    for (int rank = 0; rank < 4; ++rank) {
      job.compute_with_gaps(rank, rank == 0 ? 20 : 10, rank == 1 ? 2 : 0);
    }
    job.meet({0, 1, 2, 3}, "world", 1);
    for (int rank = 0; rank < 4; ++rank) job.compute_with_gaps(rank, 10, rank == 1 ? 2 : 0);
    job.meet({0, 1, 2, 3}, "world", 1);
    job.end_step();
  }
  // Without launches, the first half of the step can fall from 20 ms to rank 1's 12.
  CHECK(findings_of(job.diagnose()) == "slow_compute 0 8.00; host_bound 1 2.00");

  // Rank 1 launches the second all-reduce just as it starts, 33 ms into the step, come what may.
  digest::Digest& slow_host = job.digest(1);
  for (digest::Step& step : *slow_host.mutable_steps()) step.set_host_start_ns(step.start_ns());
  slow_host.mutable_communication()->mutable_launch_lag_ns()->Resize(6, 0);
  CHECK(findings_of(job.diagnose()) == "host_bound 1 2.00; slow_compute 0 0.00");
}

TEST_CASE("scattered gaps in one step are the host, and not a stall") {
  JobScript job(4);
  job.data_parallel(4, [&](int rank, int step) {
    job.compute_with_gaps(rank, 10, rank == 1 && step == 1 ? 8 : 0);
  });
  CHECK(findings_of(job.diagnose()) == "host_bound 1 2.00");
}

TEST_CASE("what every rank suffers is a finding only when it is large") {
  const auto with_fetch = [](double ms) {
    JobScript job(2);
    job.data_parallel(3, [&](int rank, int) {
      job.fetch(rank, ms, ms);
      job.compute(rank, 10);
    });
    return findings_of(job.diagnose());
  };
  CHECK(with_fetch(0.5) == "");
  CHECK(with_fetch(6) == "data_wait 0-1 6.00");

  JobScript paused(2);
  paused.data_parallel(4, [&](int rank, int step) {
    paused.idle(rank, step == 2 ? 40 : 0);
    paused.compute(rank, 10);
  });
  CHECK(findings_of(paused.diagnose()) == "stall 0-1 10.00");

  JobScript starved(2);
  starved.data_parallel(3, [&](int rank, int) { starved.compute_with_gaps(rank, 10, 8); });
  CHECK(findings_of(starved.diagnose()) == "host_bound 0-1 8.00");
}

TEST_CASE("a slow host costs no step more than its idle time") {
  JobScript job(1);
  for (const double idle_ms : {20, 20, 20, 20, 5}) {
    job.compute_with_gaps(0, 1, idle_ms);
    job.end_step();
  }
  CHECK(findings_of(job.diagnose()) == "host_bound 0 17.00");
}

TEST_CASE("a slow link is priced through the collectives that cross it") {
  const auto analysis = two_links(8).diagnose();
  REQUIRE(findings_of(analysis) == "slow_link 0-1 6.00");
  CHECK_CONTAINS(analysis.findings(0).message(),
                 "The HCCS link between rank 0 (node0) and rank 1 (node0) carries 5.0 GB/s where "
                 "like links carry 20.0 GB/s.");
  CHECK(analysis.findings(0).healthy_rank() == 2);
  REQUIRE(analysis.links_size() == 4);
  CHECK(analysis.links(0).slow());
  CHECK_FALSE(analysis.links(2).slow());
}

TEST_CASE("links of another transport or message size are not alike") {
  CHECK(findings_of(two_links(8, "RDMA").diagnose()) == "");
  JobScript small = two_links(8);
  for (const int rank : {0, 1}) small.digest(rank).mutable_links(0)->set_megabytes(4);
  CHECK(findings_of(small.diagnose()) == "");
}

}  // namespace
}  // namespace tracemill::test
