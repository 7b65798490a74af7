// What a job's history makes of bad nights, lasting changes and lost ranks.
#include <algorithm>
#include <random>

#include "tests/stages/history/nights.hpp"
#include "tests/support/check.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::history::test {
namespace {

/// A letter a night: baseline, unchanged, slower, faster, not comparable.
std::string verdict_letters(const std::vector<Night>& nights) {
  std::string letters;
  for (const Judgement& judged : judge_all(nights)) letters += to_string(judged.night.verdict)[0];
  return letters;
}

TEST_CASE("nights with a fault of their own set neither the baseline nor the noise") {
  std::vector<Night> nights =
      series({100, 125, 100.2, 130, 121, 99.9, 106.5, 106.4, 106.6, 106.5, 117});
  add_finding(nights[1], "slow_compute");
  add_finding(nights[3], "stall");
  nights[4].profile.add_incomplete_ranks(2);
  CHECK(verdict_letters(nights) == "bsussusssss");
  const std::vector<Judgement> judged = judge_all(nights);
  CHECK(join(judged[8].regression.change->baseline_labels, " ") == "n1 n3 n6");
  CHECK(judged[8].regression.change->noise_pct < 1);
  CHECK(remark(judged[1]) == "Rank 1 has slow_compute.");
  CHECK(remark(judged[4]) == "compute +20.90 ms. Rank 2 is missing or damaged.");
  CHECK(judged[10].regression.change->pct() == doctest::Approx(9.86).epsilon(0.001));
  CHECK(judged[10].regression.change->noise_pct < 1);
  CHECK(judged[10].regression.since == "n11");
  CHECK(judged[10].regression.standing->since == "n7");
  CHECK(judged[10].regression.standing->change.pct() == doctest::Approx(17));
}

TEST_CASE("a finding or a gap that every night has bars none from the baseline") {
  std::vector<Night> nights = series({100, 100, 100, 104});
  SUBCASE("finding") {
    for (Night& night : nights) add_finding(night, "stage_imbalance");
  }
  SUBCASE("gap") {
    for (Night& night : nights) night.profile.add_incomplete_ranks(1);
  }
  CHECK(verdict_letters(nights) == "buus");
  CHECK(judge_last(nights).change->baseline_labels.size() == 3);
}

TEST_CASE("a regression stands until the job recovers or it is accepted") {
  std::vector<double> times(43, 105);
  std::fill_n(times.begin(), 3, 100);
  std::vector<Night> nights = series(times);
  for (Night& night : nights)
    add_operator(night, "MatMul", 1, time_ms(night.profile.steps(0)) - 20);
  CHECK(verdict_letters(nights).starts_with("buussssuu"));
  const Judgement last = judge_all(nights).back();
  const std::string sentence = "Standing regression: 5.0% slower since n4, mostly MatMul +5.00 ms.";
  CHECK_CONTAINS(told(nights), sentence);
  CHECK_CONTAINS(to_markdown("job", last, 0), sentence);
  CHECK_CONTAINS(to_prometheus("job", last, 0), "standing_ratio{training_job=\"job\"} 0.05\n");
  CHECK_CONTAINS(to_json(last.regression), R"("standing":{"since":"n4","change_pct":5.0,)");

  SUBCASE("a failed night, a stale one and a bad one leave it as it is") {
    Night bad = steady_night("bad", 140);
    add_finding(bad, "stall");
    for (const Night& next :
         {Night{"failed", failed_profile()}, Night{"stale", nights.back().profile}, bad}) {
      nights.push_back(next);
      CHECK_CONTAINS(told(nights), sentence);
    }
  }
  SUBCASE("recovery") {
    nights.push_back(steady_night("mended", 100.5));
    CHECK_FALSE(judge_last(nights).standing);
    nights.push_back(steady_night("relapsed", 105));
    CHECK(judge_last(nights).standing->since == "n4");
  }
  SUBCASE("acceptance") {
    nights.resize(5);
    nights.back().accepted = true;
    CHECK_FALSE(judge_last(nights).standing);
    nights.push_back(steady_night("next", 105));
    CHECK(verdict_letters(nights) == "buussu");
    CHECK_FALSE(judge_last(nights).standing);
  }
}

TEST_CASE("a lasting fault of one host stands too") {
  std::vector<Night> nights = series({100, 100, 100, 120, 120, 120, 120, 120, 120, 120, 120, 120});
  for (std::size_t index = 3; index < nights.size(); ++index)
    add_finding(nights[index], "slow_compute");
  const std::vector<Judgement> judged = judge_all(nights);
  for (std::size_t index = 3; index < nights.size(); ++index) {
    REQUIRE(judged[index].regression.standing);
    CHECK(judged[index].regression.standing->since == "n4");
  }
}

TEST_CASE("a gain cannot be lost again unnoticed") {
  CHECK(verdict_letters(series({100, 100, 100, 100, 100, 90, 90, 90, 95})) == "buuuufffs");
}

TEST_CASE("a change dates from a night whose own verdict says so") {
  CHECK(judge_last(series({100, 100, 100, 101.9, 103})).since == "n5");
  std::vector<Night> nights = series({100, 100, 100, 130, 105, 105});
  add_finding(nights[3], "stall");
  nights[4].profile.add_incomplete_ranks(0);
  CHECK(judge_last(nights).since == "n5");
  CHECK(judge_last(nights).standing->since == "n5");
}

TEST_CASE("a failed night says why, and does not hide a creep") {
  std::vector<Night> nights = series({100, 100.4, 100.8, 101.2, 101.6, 102, 102.4, 102.8});
  nights.push_back({"n9", failed_profile()});
  nights.back().profile.add_problems("no captures found in x. Looked everywhere");
  const Judgement failed = judge_all(nights).back();
  CHECK(headline(failed.regression) == "Failed: no captures found in x. Looked everywhere.");
  CHECK(remark(failed) == "no captures found in x.");
  CHECK_CONTAINS(told(nights), "crept up by 2.8%");
  CHECK_CONTAINS(to_prometheus("job", failed, 0), "creep_ratio{training_job=\"job\"} 0.028");
}

TEST_CASE("ranks that the night before had are missing, unless the job shows that it has shrunk") {
  std::vector<Night> nights = series({100, 147});
  RunProfile& tonight = nights[1].profile;
  const auto judged_with = [&](const std::vector<int>& ranks, int job_ranks) {
    tonight.mutable_ranks()->Assign(ranks.begin(), ranks.end());
    tonight.set_rank_count(ranks.size());
    tonight.set_job_ranks(job_ranks);
    const auto [night, regression] = judge_all(nights).back();
    return std::string(to_string(night.verdict)) + " " +
           std::string(status_name(night.profile.outcome())) + " " +
           as_ranges(regression.incomplete_ranks);
  };
  CHECK(judged_with({0, 1}, 2) == "slower partial 2-3");
  tonight.set_shows_size(true);
  CHECK(judged_with({1, 2, 3}, 0) == "slower partial 0");
  CHECK(judged_with({0, 1}, 3) == "slower partial 2-3");
  CHECK(judged_with({0, 1}, 2) == "not_comparable complete ");
  tonight.add_ranks_left_out(3);
  CHECK(judged_with({0, 1, 2}, 4) == "not_comparable complete ");
}

TEST_CASE("a rank stays missing from night to night, until that is accepted") {
  std::vector<Night> nights = series({100, 100, 100});
  for (const int index : {1, 2}) nights[index].profile.set_rank_count(3);
  CHECK(judge_last(nights).incomplete_ranks == std::vector{3});
  nights[1].accepted = true;
  CHECK(judge_last(nights).incomplete_ranks.empty());
}

TEST_CASE("the assessment, MFU, the top opportunity and the captures' age are exported") {
  Night night = steady_night("a", 100);
  night.profile.set_assessment_state("inefficient");
  night.profile.set_assessment("No rank is at fault.");
  night.profile.set_mfu_pct(9.2);
  night.profile.mutable_top_opportunity()->set_cost_ms(30);
  night.profile.mutable_top_opportunity()->set_message("Overlap the all-reduce.");
  const std::int64_t now = night.profile.captured_ns() + 23 * 86'400'000'000'000;
  const Judgement judged = judge({}, night, 2);
  for (const char* sample :
       {R"(assessment{training_job="j",state="inefficient"} 1)",
        R"(assessment{training_job="j",state="healthy"} 0)", R"(mfu_ratio{training_job="j"} 0.092)",
        R"(top_opportunity_cost_seconds{training_job="j"} 0.03)",
        R"(capture_age_seconds{training_job="j"} 1987200)"}) {
    CHECK_CONTAINS(to_prometheus("j", judged, now), sample);
  }
  for (const char* text : {"from 2025-10-09, 23 days old.", "Assessment: No rank is at fault.",
                           "Top opportunity: Overlap the all-reduce."}) {
    CHECK_CONTAINS(to_markdown("j", judged, now), text);
  }
}

/// Histories of 30 nights with a lasting 3% regression from a night between the 6th and the 25th.
/// docs/nightly.md describes them.
class Simulation {
 public:
  Simulation(unsigned seed, double night_jitter_pct, double step_jitter_pct)
      : random_(seed), night_jitter_(night_jitter_pct), step_jitter_(step_jitter_pct) {}

  void run(int histories) {
    for (int history = 0; history < histories; ++history) {
      const unsigned first_slow = 5 + random_() % 20;
      std::vector<Night> earlier;
      earlier.reserve(30);
      for (unsigned index = 0; index < 30; ++index) {
        const unsigned luck = random_() % 100;
        const bool is_bad = luck < 15 && index != first_slow;
        Judgement judged =
            judge(earlier, make_night(index >= first_slow ? 103 : 100, is_bad, luck), 2);
        const int alarm = judged.night.verdict == Verdict::slower ? 1 : 0;
        if (index == first_slow) caught += alarm;
        if (index < first_slow && !is_bad) {
          ++sound_nights;
          false_alarms += alarm;
        }
        if (index == 29 && judged.regression.standing) ++standing_at_the_end;
        earlier.push_back(std::move(judged.night));
      }
    }
  }

  int caught = 0;
  int standing_at_the_end = 0;
  int sound_nights = 0;
  int false_alarms = 0;

 private:
  double uniform() { return static_cast<double>(random_()) / 4294967296.0; }

  /// From twelve uniform numbers, since normal_distribution differs between libraries.
  double normal() {
    double sum = -6;
    for (int draw = 0; draw < 12; ++draw) sum += uniform();
    return sum;
  }

  Night make_night(double level, bool is_bad, unsigned luck) {
    if (is_bad && luck < 3) return {"n", failed_profile()};
    level += night_jitter_ * normal() + (is_bad ? 5 + 35 * uniform() : 0);
    std::vector<double> steps(3 + random_() % 6);
    for (double& step : steps) step = level + step_jitter_ * normal();
    Night made = night("n", steps);
    if (is_bad && luck >= 6) add_finding(made, "slow_compute");
    if (random_() % 100 < 7) made.profile.set_rank_count(3);
    return made;
  }

  std::mt19937 random_;
  double night_jitter_;
  double step_jitter_;
};

TEST_CASE("over simulated histories, lasting regressions are caught and sound nights pass") {
  Simulation simulation(1, 0.3, 0.5);
  simulation.run(200);
  CHECK(simulation.caught >= 190);
  CHECK(simulation.standing_at_the_end >= 190);
  CHECK(simulation.false_alarms * 100 < simulation.sound_nights);
}

TEST_CASE("the figures of simulated histories for the docs" * doctest::skip()) {
  for (const auto& [nights, steps] :
       {std::pair{0.3, 0.5}, {0.3, 1.0}, {0.5, 1.0}, {1.0, 1.0}, {3.0, 1.0}, {0.3, 8.0}}) {
    Simulation simulation(doctest::getContextOptions()->rand_seed, nights, steps);
    simulation.run(200);
    MESSAGE(nights, "% by night, ", steps, "% by step: caught ", simulation.caught, ", standing ",
            simulation.standing_at_the_end, ", alarms ", simulation.false_alarms, " of ",
            simulation.sound_nights);
  }
}

}  // namespace
}  // namespace tracemill::history::test
