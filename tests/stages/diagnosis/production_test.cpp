// What ordinary production jobs do, and what must not be made of it.
#include <map>
#include <numeric>
#include <random>

#include "stages/diagnosis/diagnosis.hpp"
#include "tests/stages/diagnosis/job_script.hpp"
#include "tests/support/check.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

using doctest::Approx;

void check_adds_up(const analysis::JobAnalysis& analysis) {
  std::map<std::string, double> parts;
  for (const analysis::AccountEntry& entry : analysis.account()) parts[entry.part()] += entry.ms();
  CHECK(parts["compute"] == Approx(analysis.breakdown().compute_ms()));
  CHECK(parts["transfer"] == Approx(analysis.breakdown().transfer_ms()));
  CHECK(parts["waiting"] == Approx(analysis.breakdown().waiting_ms()));
  CHECK(parts["idle"] == Approx(analysis.breakdown().idle_ms()));
}

TEST_CASE("work that is even over a step, but not between collectives, is an imbalance") {
  JobScript job(4);
  for (int step = 0; step < 3; ++step) {
    for (int layer = 0; layer < 4; ++layer) {
      for (int rank = 0; rank < 4; ++rank)
        job.compute(rank, rank == layer ? 7 : 3, "GroupedMatmul");
      job.meet({0, 1, 2, 3}, "experts", 1, "alltoallv");
    }
    job.end_step();
  }
  const auto analysis = job.diagnose();
  REQUIRE(findings_of(analysis) == "load_imbalance  12.00");
  CHECK(booked(analysis, "waiting", "load_imbalance") == Approx(12));
  CHECK(booked(analysis, "transfer", "ep") == Approx(4));
  check_adds_up(analysis);
}

TEST_CASE("a rank with one more collective than its peers is still compared between the others") {
  JobScript job(3);
  for (int step = 0; step < 3; ++step) {
    for (int layer = 0; layer < 6; ++layer) {
      for (int rank = 0; rank < 3; ++rank) job.compute(rank, rank == layer % 3 ? 6 : 3);
      job.meet({0, 1, 2}, "experts", 1, "alltoallv");
    }
    job.meet({0}, "logging", 0.01);
    job.end_step();
  }
  CHECK_CONTAINS(findings_of(job.diagnose()), "load_imbalance  12.0");
}

TEST_CASE("random lengths accuse nobody, with shapes or without") {
  int reported = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    JobScript job(seed % 3 == 0 ? 4 : 16);
    job.data_parallel(3 + static_cast<int>(seed % 2), [&](int rank, int) {
      const int rows = 1000 + static_cast<int>(random() % 600 * (random() % 3));
      seed < 30 ? job.compute_rows(rank, rows, rows / 100.0) : job.compute(rank, rows / 100.0);
    });
    const auto analysis = job.diagnose();
    for (const analysis::Finding& finding : analysis.findings()) {
      CHECK(finding.kind() == "load_imbalance");
      CHECK(finding.ranks().empty());
    }
    reported += analysis.findings_size();
    check_adds_up(analysis);
  }
  CHECK(reported == 60);
}

TEST_CASE("time at equal shapes tells a slower chip from more work") {
  const auto with_rank_2 = [](int rows, double ms) {
    JobScript job(4);
    job.data_parallel(3, [&](int rank, int) {
      job.compute_rows(rank, rank == 2 ? rows : 1000, rank == 2 ? ms : 10);
    });
    return job.diagnose();
  };
  CHECK(findings_of(with_rank_2(1000, 14)) == "slow_compute 2 4.00");
  const auto more_work = with_rank_2(1400, 14);
  REQUIRE(findings_of(more_work) == "load_imbalance 2 3.00");  // all four would take 11 ms
  CHECK_CONTAINS(more_work.findings(0).advice(), "The devices are not at fault");
}

TEST_CASE("a slow chip is found though lengths vary more than it lags") {
  JobScript job(4);
  job.data_parallel(4, [&](int rank, int step) {
    const int rows = 1000 + 500 * ((rank + step) % 4);
    job.compute_rows(rank, rows, rows / 100.0 * (rank == 1 ? 1.2 : 1));
  });
  CHECK_CONTAINS(findings_of(job.diagnose()), "load_imbalance  ");
  CHECK_CONTAINS(findings_of(job.diagnose()), "slow_compute 1 1.25");  // it is last in one step
}

TEST_CASE("a device that becomes slow and stays so is slow, and has not stalled") {
  JobScript job(4);
  job.data_parallel(
      5, [&](int rank, int step) { job.compute(rank, rank == 3 && step > 3 ? 15 : 10); });
  CHECK(findings_of(job.diagnose()) == "slow_compute 3 2.00");
}

TEST_CASE("pauses on one rank after another are one finding, which names none") {
  JobScript job(8);
  job.data_parallel(4, [&](int rank, int step) {
    job.idle(rank, rank == step ? 1 + 2 * step : 1);
    job.compute(rank, 10);
  });
  const auto analysis = job.diagnose();
  REQUIRE(findings_of(analysis) == "stall  5.00");
  CHECK(analysis.findings(0).worst_rank() == 4);
  CHECK_CONTAINS(analysis.findings(0).advice(), "garbage collection");
}

TEST_CASE("a pause that strikes most ranks at once is not held against the rest") {
  JobScript job(4);
  job.data_parallel(4, [&](int rank, int step) {
    job.idle(rank, rank != 2 && step == 2 ? 20 : 0);
    job.compute(rank, 10);
  });
  CHECK(findings_of(job.diagnose()) == "stall  5.00");
}

TEST_CASE("operators that overlap by microseconds still follow one another") {
  const auto with_overlap = [](std::int64_t overlap_ns) {
    JobScript job(2);
    for (int step = 0; step < 3; ++step) {
      for (const int rank : {0, 1}) job.compute(rank, rank == 1 ? 20 : 10);
      job.meet({0, 1}, "first", 1);
      job.meet({0, 1}, "second", 1);
      job.end_step();
    }
    for (const int rank : {0, 1}) {
      for (auto& length : *job.digest(rank).mutable_communication()->mutable_duration_ns()) {
        length += overlap_ns;
      }
    }
    return job.diagnose().findings(0).cost_ms();
  };
  CHECK(with_overlap(0) == Approx(10));
  CHECK(with_overlap(25'000) == Approx(10).epsilon(0.01));
}

TEST_CASE("a kernel that touches the end of a wait leaves it a wait, in old digests too") {
  JobScript job(2);
  job.data_parallel(3, [&](int rank, int) { job.compute(rank, rank == 1 ? 20 : 10); });
  digest::Activity& victim = *job.digest(0).mutable_activity();
  for (int piece = 1; piece < victim.length_ns_size(); piece += 2) {
    victim.set_compute_ns(piece, 5'000);
    victim.set_tail_ns(piece, 0);
  }
  CHECK(job.diagnose().findings(0).cost_ms() == Approx(10).epsilon(0.001));
}

TEST_CASE("waiting inside fused kernels is waiting, and their groups are found by their ends") {
  JobScript job(4);
  for (int step = 0; step < 3; ++step) {
    for (int layer = 0; layer < 2; ++layer) {
      for (int rank = 0; rank < 4; ++rank) job.compute(rank, rank == 3 ? 8 : 5);
      job.meet_in_kernel({0, 1}, 1, "matmulallreduce");
      job.meet_in_kernel({2, 3}, 1, "matmulallreduce");
    }
    job.meet({0, 1, 2, 3}, "world", 1);
    job.end_step();
  }
  const auto analysis = job.diagnose();
  CHECK(findings_of(analysis) == "slow_compute 3 6.00");
  CHECK(analysis.ranks(2).mean().compute_ms() == Approx(12));
  CHECK(analysis.ranks(2).mean().waiting_ms() == Approx(6));
  check_adds_up(analysis);
}

TEST_CASE("clocks that drift are followed") {
  JobScript job(2, 1);
  job.data_parallel(6, [&](int rank, int) { job.compute(rank, rank == 0 ? 10'000 : 9'999); });
  job.drift_clock(1, 100);
  const auto analysis = job.diagnose();
  CHECK(analysis.ranks(1).clock_drift_ppm() == Approx(100).epsilon(0.01));
  CHECK(std::abs(analysis.ranks(1).clock_offset_ns()) < 2'000);
  for (const analysis::RankStep& step : analysis.ranks(1).steps()) {
    CHECK(step.breakdown().waiting_ms() == Approx(1).epsilon(0.01));
  }
}

TEST_CASE("a batch that talks to both neighbours is matched with both") {
  JobScript job(3);
  for (int step = 0; step < 4; ++step) {
    for (int rank = 0; rank < 3; ++rank) job.compute(rank, rank == 1 ? 20 + step : 10);
    job.meet({0, 1, 2}, "pipe", 1, "batchsendrecv");
    job.meet({0, 1, 2}, "world", 1);
    job.end_step();
  }
  const auto analysis = job.diagnose();
  CHECK(limit_of(analysis, "unmatched") == "");
  CHECK(analysis.ranks(0).mean().waiting_ms() == Approx(11.5));
  CHECK(analysis.ranks(2).mean().waiting_ms() == Approx(11.5));
}

TEST_CASE("stages on hosts that share no collective are tied by their transfers") {
  JobScript job(3, 1);
  for (int step = 0; step < 6; ++step) {
    job.compute(0, 5 + step * step);
    job.send(0, 1, "pipe", 1);
    job.compute(1, 7 + 2 * step);
    job.send(1, 2, "pipe", 1);
    job.compute(2, 3);
    job.end_step();
  }
  job.shift_clock(2, 5'000);
  CHECK(job.diagnose().ranks(2).clock_offset_ns() == 5'000'000'000);
}

struct ParallelSizes {
  int tensor;
  int data;
  int pipeline;
};

JobScript declared_job(ParallelSizes sizes, int ranks_per_host = 8) {
  const int ranks = sizes.tensor * sizes.data * sizes.pipeline;
  JobScript job(ranks, ranks_per_host);
  job.declared = {.world_size = ranks,
                  .tensor_parallel_size = sizes.tensor,
                  .data_parallel_size = sizes.data,
                  .pipeline_parallel_size = sizes.pipeline};
  return job;
}

/// Three tensor-parallel pairs, of which the even ranks are captured.
JobScript pairs_with_slow(int slow) {
  JobScript job = declared_job({.tensor = 2, .data = 3, .pipeline = 1});
  for (int step = 0; step < 3; ++step) {
    for (int layer = 0; layer < 2; ++layer) {
      for (int rank = 0; rank < 6; ++rank) job.compute(rank, rank == slow ? 8 : 5);
      for (const int first : {0, 2, 4})
        job.meet({first, first + 1}, "tp" + std::to_string(first), 1);
    }
    job.meet({0, 2, 4}, "even", 1);
    job.meet({1, 3, 5}, "odd", 1);
    job.end_step();
  }
  return job;
}

TEST_CASE("a group that waits longer than like groups names its absent members") {
  const auto analysis = pairs_with_slow(3).diagnose({1, 3, 5});
  CHECK(findings_of(analysis) == "unseen_rank 3 6.00");
  CHECK(analysis.coverage().ranks() == 3);
  CHECK(analysis.coverage().job_ranks() == 6);
  check_adds_up(analysis);

  const auto sound = pairs_with_slow(-1).diagnose({1, 3, 5});
  CHECK(sound.assessment().state() == "incomplete");
  CHECK_CONTAINS(sound.assessment().message(), "Only 3 of at least 6 ranks were judged");
}

TEST_CASE("a pipeline's only tensor-parallel group shows its absent member too") {
  JobScript job = declared_job({.tensor = 2, .data = 1, .pipeline = 2});
  for (int step = 0; step < 3; ++step) {
    for (const int rank : {0, 1}) job.compute(rank, rank == 1 ? 16 : 10);
    job.meet({0, 1}, "front", 1);
    for (const int rank : {0, 1}) job.send(rank, rank + 2, "pipe" + std::to_string(rank), 1);
    for (const int rank : {2, 3}) job.compute(rank, 10);
    job.meet({2, 3}, "back", 1);
    for (const int rank : {0, 1}) job.send(rank + 2, rank, "pipe" + std::to_string(rank), 1);
    job.end_step();
  }
  job.record_transits(1);
  CHECK(findings_of(job.diagnose({1})) == "unseen_rank 1 6.00");
}

TEST_CASE("fused kernels that outlast the same ones in another stage await an absent member") {
  const auto findings_with = [](double slow_ms) {
    JobScript job = declared_job({.tensor = 3, .data = 1, .pipeline = 2});
    for (int step = 0; step < 3; ++step) {
      for (const int rank : {0, 1, 2}) job.compute(rank, rank == 1 ? slow_ms : 10);
      job.meet_in_kernel({0, 1, 2}, 2, "matmulallreduce");
      for (const int rank : {0, 1, 2}) job.send(rank, rank + 3, "pipe" + std::to_string(rank), 1);
      for (const int rank : {3, 4, 5}) job.compute(rank, 10 + step);
      job.meet_in_kernel({3, 4, 5}, 2, "matmulallreduce");
      for (const int rank : {0, 1, 2}) job.send(rank + 3, rank, "pipe" + std::to_string(rank), 1);
      job.end_step();
    }
    for (int rank = 0; rank < 6; ++rank) {
      digest::OperatorShape& shape = *job.digest(rank).add_operator_shapes();
      shape.set_type(job.digest(rank).operator_types_size());
      shape.set_input_shapes("8,8;8,8");
      digest::OperatorType& type = *job.digest(rank).add_operator_types();
      type.set_type("MatmulAllReduce");
      type.mutable_step_calls()->Resize(3, 1);
      type.mutable_step_total_ns()->Resize(3, 0);
    }
    return findings_of(job.diagnose({1}));
  };
  CHECK_CONTAINS(findings_with(18), "unseen_rank 1 8.00");
  CHECK_FALSE(contains(findings_with(10), "unseen_rank"));
}

TEST_CASE("fused kernels of a group that spans two hosts are slow, and await nobody") {
  const auto findings_with = [](int ranks_per_host) {
    JobScript job = declared_job({.tensor = 4, .data = 3, .pipeline = 1}, ranks_per_host);
    for (int step = 0; step < 3; ++step) {
      for (const int rank : {0, 4, 8}) {
        job.digest(rank).mutable_identity()->set_device(rank % ranks_per_host);
        job.compute(rank, 10);
        job.meet_in_kernel({rank}, rank == 4 ? 6.0 + step : 2, "matmulallreduce");
      }
      job.meet({0, 4, 8}, "replicas", 1);
      job.end_step();
    }
    for (const int rank : {0, 4, 8}) {
      digest::Group& group = *job.digest(rank).mutable_communication()->mutable_groups(0);
      group.set_hash("tp" + std::to_string(rank));
      group.set_anonymous(false);
    }
    return findings_of(job.diagnose({1, 2, 3, 5, 6, 7, 9, 10, 11}));
  };
  CHECK(findings_with(6) == "");
  CHECK_CONTAINS(findings_with(4), "unseen_rank ");
}

TEST_CASE("a dispatch that outlasts its combine awaits an absent member") {
  const auto findings_with = [](double slow_ms) {
    JobScript job = declared_job({.tensor = 1, .data = 4, .pipeline = 1});
    for (int step = 0; step < 3; ++step) {
      for (int layer = 0; layer < 2; ++layer) {
        for (int rank = 0; rank < 4; ++rank) job.compute(rank, rank == 1 ? slow_ms : 10);
        job.meet_in_kernel({0, 1, 2, 3}, 1, "moedistributedispatchv2");
        for (int rank = 0; rank < 4; ++rank) job.compute(rank, 5, "GroupedMatmul");
        job.meet_in_kernel({0, 1, 2, 3}, 1, "moedistributecombinev2");
      }
      job.end_step();
    }
    return findings_of(job.diagnose({1}));
  };
  CHECK(findings_with(14) == "unseen_rank 1 8.00");
  CHECK(findings_with(10) == "");
}

TEST_CASE("a wait that fused kernels may hide is named as a limit, in a named group too") {
  JobScript job = declared_job({.tensor = 3, .data = 1, .pipeline = 1});
  for (int step = 0; step < 3; ++step) {
    for (const int rank : {0, 1, 2}) job.compute(rank, 10);
    job.meet_in_kernel({0, 1, 2}, 2, "matmulallreduce");
    job.end_step();
  }
  for (const int rank : {0, 1, 2}) {
    job.digest(rank).mutable_communication()->mutable_groups(0)->set_anonymous(false);
  }
  CHECK_CONTAINS(limit_of(job.diagnose({1}), "waits_in_kernels"), "Fused kernels of ranks 0,2 ");
  CHECK_CONTAINS(job.diagnose({1}).assessment().message(), "may be hiding a wait");
  CHECK(limit_of(job.diagnose(), "waits_in_kernels") == "");
}

TEST_CASE("a stage is not heavy for outweighing the peers of a hot expert") {
  const auto heavy_ranks_with = [](double last_stage_ms) {
    JobScript job(6);
    for (int step = 0; step < 3; ++step) {
      for (int batch = 0; batch < 8; ++batch) {
        for (const int rank : {0, 1, 2}) {
          job.compute(rank, 5);
          job.compute(rank, rank == 2 ? 8 : 2, "GroupedMatmul");
          job.send(rank, rank + 3, "pipe" + std::to_string(rank), 0.1);
          job.compute(rank + 3, last_stage_ms);
          job.compute(rank + 3, 4, "GroupedMatmul");
        }
      }
      job.meet({0, 1, 2}, "front", 1);
      job.meet({3, 4, 5}, "back", 1);
      job.meet({0, 1, 2, 3, 4, 5}, "world", 0.1);
      job.end_step();
    }
    std::vector<diagnosis::RankInput> inputs;
    for (int rank = 0; rank < 6; ++rank) {
      for (digest::OperatorType& type : *job.digest(rank).mutable_operator_types()) {
        type.mutable_step_elements()->Resize(3, 64);
      }
      inputs.push_back({&job.digest(rank)});
    }
    // Before prices, which can hide a suspicion that a rougher replay would let through.
    const auto causes = diagnosis::find_causes(*diagnosis::ObservedJob(inputs, {}, 0).seen);
    const auto heavy =
        std::ranges::find(causes, diagnosis::CauseKind::stage_imbalance, &diagnosis::Cause::kind);
    return heavy == causes.end() ? 0 : heavy->culprits.size();
  };
  CHECK(heavy_ranks_with(5) == 0);
  CHECK(heavy_ranks_with(7) == 3);
}

TEST_CASE("a rank that chance gives a pause in every step has no slow host") {
  const auto findings_with = [](std::vector<double> pauses_ms) {
    JobScript job(8);
    job.data_parallel(3, [&](int rank, int step) {
      job.compute(rank, 5);
      if (rank == 6) job.idle(rank, pauses_ms.at(step - 1));
      job.compute(rank, 5);
    });
    return findings_of(job.diagnose());
  };
  CHECK(findings_with({3, 8, 1}) == "stall 6 4.00");
  CHECK(findings_with({4, 4, 4}) == "host_bound 6 4.00");
}

TEST_CASE("sends that nobody receives show that a stage is absent") {
  JobScript job(4);
  for (const int rank : {0, 1}) job.send(rank, rank + 2, "pipe" + std::to_string(rank), 1);
  job.meet({0, 1}, "front", 1);
  job.end_step();
  const diagnosis::ObservedJob first_stage({{&job.digest(0)}, {&job.digest(1)}}, {}, 0);
  CHECK(first_stage.seen->census.job_ranks == 4);
}

TEST_CASE("an absent rank is not blamed for passing on the delay of one in sight") {
  const auto analysis = pairs_with_slow(2).diagnose({0, 3, 5});
  REQUIRE(analysis.findings_size() == 1);
  CHECK_CONTAINS(findings_of(analysis), "slow_compute 2 ");
}

TEST_CASE("time beyond the recorded transit is waiting") {
  JobScript job(3);
  job.data_parallel(3, [&](int rank, int) { job.compute(rank, rank == 2 ? 50 : 10); });
  job.record_transits(2);
  const auto without_culprit = job.diagnose({2});
  CHECK(without_culprit.breakdown().waiting_ms() == Approx(40));
  CHECK(findings_of(without_culprit) == "unseen_rank 2 40.00");

  JobScript stalled(2);
  for (int step = 0; step < 2; ++step) {
    for (const int rank : {0, 1}) stalled.compute(rank, 10);
    stalled.meet({0, 1}, "world", 31);
    stalled.end_step();
  }
  stalled.record_transits(1);
  const auto with_everyone = stalled.diagnose();
  CHECK(booked(with_everyone, "waiting", "unexplained") == Approx(30));
  CHECK(with_everyone.assessment().state() == "inefficient");
}

TEST_CASE("a small fault does not hide a far larger loss") {
  JobScript job(2);
  for (int step = 0; step < 3; ++step) {
    for (const int rank : {0, 1}) job.compute(rank, rank == 0 ? 10 : 15);
    job.meet({0, 1}, "world", 35);
    job.end_step();
  }
  job.record_transits(1);
  CHECK(job.diagnose().assessment().message() ==
        "Slow compute on rank 1 costs 10% of the step; but 68% of the step goes to something that "
        "the captures do not explain.");
}

TEST_CASE("a rank without steps takes its peers', and a job without any is still judged") {
  JobScript job(4, 1);
  job.data_parallel(3, [&](int rank, int step) { job.compute(rank, step + (rank == 3 ? 12 : 8)); });
  job.remove_markers(3);
  job.shift_clock(3, 700);
  const auto borrowed = job.diagnose();
  CHECK(borrowed.step_time_ms() == Approx(16));
  CHECK(borrowed.coverage().steps() == 3);
  CHECK(borrowed.ranks(3).steps(2).breakdown().compute_ms() == Approx(15));
  CHECK(findings_of(borrowed) == "slow_compute 3 4.00");

  for (const int rank : {0, 1, 2}) job.remove_markers(rank);
  const auto unmarked = job.diagnose();
  CHECK(unmarked.coverage().steps_from() == "none");
  CHECK(findings_of(unmarked) == "slow_compute 3 12.00");
}

TEST_CASE("a far slower rank is reported even if nobody waits for it") {
  JobScript job(4);
  for (int step = 0; step < 3; ++step) {
    for (const int rank : {0, 1}) job.send(rank, rank + 2, "pipe" + std::to_string(rank), 1);
    for (int rank = 0; rank < 4; ++rank) job.compute(rank, rank >= 2 ? 30 : rank == 0 ? 15 : 10);
    job.meet({0, 1}, "front", 1);
    job.meet({2, 3}, "back", 1);
    job.meet({0, 1, 2, 3}, "world", 1);
    job.end_step();
  }
  CHECK_CONTAINS(findings_of(job.diagnose()), "slow_compute 0 0.00");
}

TEST_CASE("ranks that idle until a slow peer reaches a barrier of the hosts are waiting") {
  JobScript job(4);
  job.data_parallel(3, [&](int rank, int) {
    job.compute(rank, rank == 2 ? 30 : 10);
    if (rank != 2) job.idle(rank, 20);
  });
  const auto analysis = job.diagnose();
  CHECK(findings_of(analysis) == "slow_compute 2 20.00");
  CHECK(booked(analysis, "waiting", "slow_compute") == Approx(15));
  CHECK(analysis.breakdown().idle_ms() == Approx(0));
  check_adds_up(analysis);
}

TEST_CASE("a pause in every step is held against a rank only if it delays the job") {
  const auto findings_with = [](double pause_ms) {
    JobScript job(4);
    job.data_parallel(3, [&](int rank, int) {
      job.compute(rank, rank == 2 ? 30 : 10);
      if (rank == 0) job.idle(rank, pause_ms);
    });
    return findings_of(job.diagnose());
  };
  CHECK(findings_with(12) == "slow_compute 2 20.00");
  CHECK_CONTAINS(findings_with(25), "host_bound 0 5.00");
}

TEST_CASE("a rank that has one of the moving hot experts in every step is not slow") {
  JobScript job(8);
  const std::vector<int> everyone{0, 1, 2, 3, 4, 5, 6, 7};
  for (int step = 0; step < 3; ++step) {
    for (int layer = 0; layer < 4; ++layer) {
      const int hot = layer == step ? 7 : (2 * step + layer) % 7;
      for (const int rank : everyone) job.compute(rank, 2);
      job.meet(everyone, "experts", 0.2, "alltoall");
      for (const int rank : everyone) job.compute(rank, rank == hot ? 8 : 3, "GroupedMatmul");
      job.meet(everyone, "experts", 0.2, "alltoall");
    }
    job.end_step();
  }
  const auto analysis = job.diagnose();
  REQUIRE(analysis.findings_size() == 1);
  CHECK(analysis.findings(0).kind() == "load_imbalance");
  CHECK(analysis.findings(0).ranks().empty());
}

TEST_CASE("in a single step of widely varying work, an unlucky rank is no slow device") {
  JobScript job(16);
  std::vector<int> everyone(16);
  std::iota(everyone.begin(), everyone.end(), 0);
  for (int batch = 0; batch < 8; ++batch) {
    for (const int rank : everyone) {
      job.compute(rank, rank == 5 ? 14.0 + 10 * (batch % 2) : 10 + (rank * 3 + batch) % 8 * 0.8);
    }
    job.meet(everyone, "all", 0.1);
  }
  job.end_step();
  const auto analysis = job.diagnose();
  REQUIRE(analysis.findings_size() == 1);
  CHECK(analysis.findings(0).kind() == "load_imbalance");
  CHECK(analysis.findings(0).ranks().empty());
}

TEST_CASE("sends are matched though a rank leaves the only collective early") {
  for (const std::int64_t early_ns : {1'000'000, 4'000'000}) {
    JobScript job(3, 1);
    for (int batch = 0; batch < 6; ++batch) {
      job.compute(0, 100);
      job.send(0, 1, "pipeline", 0.4);
      job.compute(1, 100);
      job.send(1, 2, "pipeline", 0.4);
      job.compute(2, 100);
    }
    job.meet({0, 1, 2}, "all", 5);
    job.end_step();
    *job.digest(1).mutable_communication()->mutable_duration_ns()->rbegin() -= early_ns;
    CHECK(limit_of(job.diagnose(), "unmatched").empty());
  }
}

TEST_CASE("a steady rhythm of sends does not move a clock that is right") {
  JobScript job(3, 1);
  for (int batch = 0; batch < 12; ++batch) {
    job.compute(0, 5);
    job.send(0, 1, "pipeline", 0.4);
    job.compute(1, 3);
    job.send(1, 2, "pipeline", 0.4);
    job.compute(1, 5.8);
  }
  job.meet({0, 1, 2}, "all", 1);
  job.end_step();
  const auto analysis = job.diagnose();
  CHECK(limit_of(analysis, "unmatched").empty());
  CHECK(analysis.breakdown().transfer_ms() == Approx(4 * 12 * 0.4 / 3 + 1));
}

TEST_CASE("one early end among two collectives is no drift, if the sends say otherwise") {
  JobScript job(3, 1);
  job.meet({0, 1, 2}, "all", 50);
  for (int batch = 0; batch < 12; ++batch) {
    job.compute(0, 1000 + 7 * batch * batch);
    job.send(0, 1, "pipeline", 0.4);
    job.compute(1, 900);
    job.send(1, 2, "pipeline", 0.4);
    job.compute(2, 900);
  }
  job.meet({0, 1, 2}, "all", 5);
  job.end_step();
  *job.digest(1).mutable_communication()->mutable_duration_ns()->begin() -= 5'000'000;
  const auto analysis = job.diagnose();
  CHECK(analysis.ranks(1).clock_offset_ns() == 0);
  CHECK(limit_of(analysis, "unmatched").empty());
}

TEST_CASE("a stage that idles until the next one has paused is waiting, and not accused") {
  JobScript job(8);
  for (int step = 0; step < 3; ++step) {
    for (int first = 0; first < 4; ++first) {
      const double pause_ms = first == 1 ? 6 : 0;
      job.compute(first, 10);
      job.send(first, first + 4, "pipeline" + std::to_string(first), 0.4);
      job.compute(first + 4, 10);
      if (pause_ms > 0) job.idle(first + 4, pause_ms);
      job.idle(first, 10 + pause_ms);
    }
    job.meet({0, 1, 2, 3}, "first", 2);
    job.meet({4, 5, 6, 7}, "second", 2);
    job.end_step();
  }
  const auto analysis = job.diagnose();
  REQUIRE(analysis.findings_size() == 1);
  CHECK(findings_of(analysis).starts_with("host_bound 5 "));
  CHECK(analysis.findings(0).cost_ms() == Approx(6).epsilon(0.2));
}

}  // namespace
}  // namespace tracemill::test
