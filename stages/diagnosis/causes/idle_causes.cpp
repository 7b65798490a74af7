#include <algorithm>
#include <cmath>

#include "stages/diagnosis/causes/cause.hpp"

namespace tracemill::diagnosis {
namespace {

// Hosts are far less even than chips, and stages give their hosts different work.
constexpr double host_variation = 0.25;
constexpr double host_variation_among_stages = 1;

// Shares of the step time.
constexpr double least_stage_share = 0.03;
constexpr double least_pause_share = 0.03;
// What every rank has is a finding only when it is far beyond a well-tuned job's.
constexpr double least_job_data_wait_share = 0.1;
constexpr double least_job_idle_share = 0.25;

/// A step is spared if its excess is under this share of the usual one.
constexpr double spared_share = 0.25;
/// An excess is surely a pause if its longest gap is over the first share of it, and surely not if
/// that is under the second.
constexpr double pause_share = 0.5;
constexpr double scattered_share = 0.25;
constexpr double least_sample_share = 0.1;
constexpr std::size_t steps_to_tell_usual = 3;

class IdleJudge {
 public:
  IdleJudge(const Observation& seen, const Cause& slow_compute) : seen_(seen), job_(seen.job) {
    idle_ = subjects_of(job_, [&](Index rank, Index step) -> double {
      if (job_.ranks[rank].incomplete) return absent;
      const StepSchedule& scheduled = seen.schedule.ranks[rank].steps[step];
      const bool is_measured = !scheduled.empty() && !seen.schedule.ranks[rank].estimated;
      return is_measured ? scheduled.idle : job_.ranks[rank].steps[step]->idle_ns();
    });

    set_aside(slow_compute);
  }

  IdleCauses judge() && {
    explain_by_data_wait();
    excuse_first_fetch();
    const JobComparison unexplained = compare_idle(idle_);
    for (Index rank = 0; rank < job_.ranks.size(); ++rank) {
      const Deviation& from_peers = unexplained.from_peers[rank];
      blame_host(rank, idle_[rank].values, from_peers);
      blame_host(rank, from_peers.typical, unexplained.from_stages[rank]);
      blame_every_host(rank, unexplained.from_stages[rank].typical);
    }
    const auto is_judged = [](const Rank& rank) {
      return !rank.incomplete && !rank.digest->steps().empty();
    };
    if (std::ssize(causes_.job_stall.culprits) < std::ranges::count_if(job_.ranks, is_judged)) {
      causes_.job_stall.culprits.clear();  // bad luck on most ranks at once
    }
    for (Cause* cause : {&causes_.host_bound, &causes_.stall}) {
      cause->may_be_a_wait = std::ranges::all_of(cause->culprits, [&](const Culprit& culprit) {
        return pauses_in_every_step(culprit.rank, culprit.excess);
      });
    }
    return std::move(causes_);
  }

 private:
  double of_step(double share) const { return share * job_.step_time_ns; }

  void set_aside(const Cause& slow_compute) {
    std::vector<bool> is_slow(job_.ranks.size());
    for (const Culprit& culprit : slow_compute.culprits) is_slow[culprit.rank] = true;
    for (const RankSet& peers : seen_.layout.peer_sets) {
      if (std::ranges::count_if(peers, [&](Index rank) { return !is_slow[rank]; }) < 2) continue;
      for (const Index rank : peers) idle_[rank].may_be_typical &= !is_slow[rank];
    }
  }

  JobComparison compare_idle(std::span<const Subject> subjects) const {
    const double pause = of_step(least_pause_share);
    const Tolerance among_peers{.share = host_variation,
                                .absolute_ns = of_step(least_cost_share),
                                .spike_ns = pause,
                                .has_pauses = true};
    Tolerance among_stages = among_peers;
    among_stages.share = host_variation_among_stages;
    among_stages.absolute_ns = of_step(least_stage_share);
    return compare_ranks(
        seen_.layout, subjects, [&](Index) { return among_peers; }, among_stages);
  }

  /// A long fetch costs nothing while the host is ahead of the device, and a usual one is part of
  /// a slow host's work. So data is blamed for no more than both the extra fetch and the extra
  /// idle.
  void explain_by_data_wait() {
    const std::vector<Subject> fetch = subjects_of(job_, [&](Index rank, Index step) -> double {
      const Nanoseconds wait = job_.ranks[rank].steps[step]->data_wait_ns();
      return wait > 0 || job_.ranks[rank].digest->has_host_events() ? wait : absent;
    });
    const JobComparison fetches = compare_idle(fetch);
    const JobComparison idles = compare_idle(idle_without_long_fetches(fetches));
    const Series nothing(job_.steps.size());
    for (Index rank = 0; rank < job_.ranks.size(); ++rank) {
      const Deviation& from_peers = fetches.from_peers[rank];
      const Deviation& from_stages = fetches.from_stages[rank];
      Series least_idle = idles.from_peers[rank].typical;
      std::ranges::transform(least_idle, idles.from_stages[rank].typical, least_idle.begin(),
                             [](double a, double b) { return std::fmin(a, b); });
      blame_data(causes_.data_wait, rank, fetch[rank].values, from_peers, least_idle);
      blame_data(causes_.data_wait, rank, from_peers.typical, from_stages, least_idle);
      const Series& usual_fetch = from_stages.typical;
      const double usual_idle = level_of(idles.from_stages[rank].typical);
      if (std::min(level_of(usual_fetch), usual_idle) >= of_step(least_job_data_wait_share)) {
        blame_data(causes_.job_data_wait, rank, usual_fetch, {nothing, usual_fetch, nothing},
                   nothing);
      }
    }
  }

  /// So that a rank that waits for data does not set the standard for idle time.
  std::vector<Subject> idle_without_long_fetches(const JobComparison& fetches) const {
    std::vector<Subject> idle = idle_;
    for (Index rank = 0; rank < idle.size(); ++rank) {
      for (Index step = 0; step < job_.steps.size(); ++step) {
        const digest::Step* own = job_.ranks[rank].steps[step];
        if (own == nullptr) continue;
        idle[rank].values[step] -=
            std::min<double>(fetches.from_peers[rank].steady[step], own->idle_in_fetch_ns());
      }
    }
    return idle;
  }

  void blame_data(Cause& cause, Index rank, const Series& fetch, const Deviation& deviation,
                  const Series& typical_idle) {
    Series& idle = idle_[rank].values;
    Series exposed(idle.size());
    for (Index step = 0; step < idle.size(); ++step) {
      const double extra_fetch = deviation.steady[step] + deviation.spikes[step];
      const double extra_idle = idle[step] - typical_idle[step];
      if (extra_fetch > 0 && extra_idle > 0) exposed[step] = std::min(extra_fetch, extra_idle);
      idle[step] -= exposed[step];
    }
    cause.accuse({rank, Lies::in_longest_pauses, std::move(exposed), fetch, deviation.typical,
                  deviation.references},
                 job_);
  }

  /// No host has a lead when profiling starts, so even a healthy one's first fetch shows.
  void excuse_first_fetch() {
    for (const RankSet& peers : seen_.layout.peer_sets) {
      double shared = absent;
      for (const Index rank : peers) {
        const digest::Step* first = job_.ranks[rank].steps.front();
        if (first == nullptr) continue;
        shared =
            std::fmin(shared, std::fmin(first->idle_in_fetch_ns(), idle_[rank].values.front()));
      }
      for (const Index rank : peers) idle_[rank].values.front() -= shared;
    }
  }

  /// The share of an excess that its longest gap has. Gaps are measured only outside collectives,
  /// so those must do as a sample of an excess that lies mostly inside.
  double longest_gap_share(Index rank, Index step, double excess) const {
    const digest::Step& own = *job_.ranks[rank].steps[step];
    const double sample = std::min<double>(excess, own.idle_ns());
    return sample > least_sample_share * excess ? own.longest_pause_ns() / sample : 1;
  }

  /// Whether an excess that most steps have is still a matter of long pauses that spare some.
  bool is_pauses(Index rank, const Series& idle, const Series& excess) const {
    const double usual = std::ranges::max(excess);
    int hit = 0;
    int spared = 0;
    int paused = 0;
    for (Index step = 0; step < excess.size(); ++step) {
      if (job_.ranks[rank].steps[step] == nullptr || std::isnan(idle[step])) continue;
      const bool is_hit = excess[step] >= spared_share * usual;
      ++(is_hit ? hit : spared);
      if (is_hit && longest_gap_share(rank, step, excess[step]) >= pause_share) ++paused;
    }
    if (seen_.schedule.ranks[rank].estimated) return spared > 1;  // the first step is unsure
    return paused == hit && (spared > 0 || hit == 1);
  }

  bool pauses_in_every_step(Index rank, const Series& excesses) const {
    for (Index step = 0; step < excesses.size(); ++step) {
      const digest::Step* own = job_.ranks[rank].steps[step];
      const double excess = excesses[step];
      if (own != nullptr && (excess <= 0 || own->longest_pause_ns() < pause_share * excess)) {
        return false;
      }
    }
    return true;
  }

  /// Where pauses are common, some rank has one in every step. A habit's would be of one length.
  bool has_unlike_pauses(Index rank, const Series& excess) const {
    const std::vector<double> lengths = present_values(excess);
    return !lengths.empty() && !seen_.schedule.ranks[rank].estimated &&
           pauses_in_every_step(rank, excess) &&
           std::ranges::min(lengths) < spared_share * std::ranges::max(lengths);
  }

  /// Whether a step's excess is many small gaps. A slow host that can run ahead shows so in the
  /// steps where it has no lead to spend.
  bool is_scattered(Index rank, Index step, double excess) const {
    return !seen_.schedule.ranks[rank].estimated &&
           longest_gap_share(rank, step, excess) < scattered_share;
  }

  void blame_host(Index rank, const Series& idle, const Deviation& deviation) {
    const Series nothing(idle.size());
    Culprit gaps{rank, Lies::in_all_gaps, nothing, idle, deviation.typical, deviation.references};
    Culprit pauses = gaps;
    pauses.lies = Lies::in_longest_pauses;
    const bool only_pauses =
        mean_of(deviation.steady) > 0 && (is_pauses(rank, idle, deviation.steady) ||
                                          has_unlike_pauses(rank, minus(idle, deviation.typical)));
    for (Index step = 0; step < idle.size(); ++step) {
      // What is typical of its stage is held against a rank only as far as it shares in it.
      const double own = idle_[rank].values[step] - deviation.typical[step];
      if (!(own > 0)) continue;
      const double steady = std::min(deviation.steady[step], own);
      const double spike = std::min(deviation.spikes[step], own - steady);
      (only_pauses ? pauses : gaps).excess[step] += steady;
      (is_scattered(rank, step, spike) ? gaps : pauses).excess[step] += spike;
    }
    causes_.host_bound.accuse(std::move(gaps), job_);
    causes_.stall.accuse(std::move(pauses), job_);
  }

  void blame_every_host(Index rank, const Series& idle) {
    const std::vector<double> values = present_values(idle);
    // Gaps during a collective count against one host, but the breakdown calls them waiting.
    Series free;
    for (const digest::Step& step : job_.ranks[rank].digest->steps())
      free.push_back(step.idle_ns());
    const double usual = level_of(values);
    const double shared = std::min(usual, level_of(free));
    const Series nothing(idle.size());
    if (shared >= of_step(least_job_idle_share)) {
      // No step can be spared more idle time than it has.
      Series excess(idle.size(), shared);
      for (Index step = 0; step < excess.size(); ++step) {
        const digest::Step* own = job_.ranks[rank].steps[step];
        if (own != nullptr) excess[step] = std::min<double>(shared, own->idle_ns());
      }
      causes_.job_host_bound.accuse({rank, Lies::in_all_gaps, excess, excess, nothing}, job_);
    }
    if (values.size() < steps_to_tell_usual) return;
    Series pauses = nothing;
    for (Index step = 1; step < idle.size(); ++step) {  // the first pays for starting the profiler
      const double pause = std::min(idle[step], idle_[rank].values[step]) - usual;
      if (pause >= std::max(usual, of_step(least_job_idle_share))) pauses[step] = pause;
    }
    causes_.job_stall.accuse(
        {rank, Lies::in_longest_pauses, std::move(pauses), idle, Series(idle.size(), usual)}, job_);
  }

  const Observation& seen_;
  const JobModel& job_;
  std::vector<Subject> idle_;  // less what has been explained so far
  IdleCauses causes_;
};

}  // namespace

IdleCauses find_idle_causes(const Observation& seen, const Cause& slow_compute) {
  if (seen.job.steps.empty()) return {};
  return IdleJudge(seen, slow_compute).judge();
}

}  // namespace tracemill::diagnosis
