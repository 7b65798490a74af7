#include <cmath>
#include <map>
#include <utility>

#include "stages/diagnosis/causes/cause.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// Healthy chips differ by a percent or two.
constexpr double chip_variation = 0.03;
/// Of the step time. Batches differ in cost, so one step's compute may be well above the rest.
constexpr double least_spike_share = 0.1;
/// A step is spared if its excess is under this share of the usual one.
constexpr double spared_compute_share = 0.25;

/// Time at equal shapes is judged from a part of the kernels, the more roughly the smaller it is.
constexpr double least_coverage = 0.02;
constexpr double good_coverage = 0.25;
constexpr double pace_variation = 0.05;
constexpr double rough_pace_variation = 0.15;
constexpr double pace_clearance = 5;

/// With one step, a slow device still shows in most of its parts, which more work seldom does.
constexpr double most_of_the_work = 0.75;
constexpr std::size_t enough_segments = 4;
/// In each it must be this many times further above the typical peer than the fast ones are below.
constexpr double part_clearance = 3;
constexpr double fast_percentile = 10;

/// Long kernels in two steps of three shift the median, but a slow device would spare no step.
Deviation as_spikes_if_intermittent(Deviation deviation, const Series& measured, double spike) {
  const double usual = level_of(deviation.steady);
  if (usual <= spike) return deviation;
  const auto is_spared = [&](Index step) {
    return measured[step] - deviation.typical[step] < spared_compute_share * usual;
  };
  bool spares_some = false;
  for (Index step = 0; step < measured.size(); ++step) spares_some |= is_spared(step);
  if (!spares_some) return deviation;
  for (Index step = 0; step < measured.size(); ++step) {
    const double steady = std::exchange(deviation.steady[step], 0);
    if (!is_spared(step)) deviation.spikes[step] += steady;
  }
  return deviation;
}

/// Long kernels from some step to the last are a device that has become slow, and not a pause.
Deviation as_steady_if_it_set_in(Deviation deviation) {
  const auto is_hit = [](double spike) { return spike > 0; };
  const auto onset = std::ranges::find_if(deviation.spikes, is_hit);
  if (deviation.spikes.end() - onset < 2 || !std::all_of(onset, deviation.spikes.end(), is_hit)) {
    return deviation;
  }
  for (Index step = 0; step < deviation.spikes.size(); ++step) {
    deviation.steady[step] += std::exchange(deviation.spikes[step], 0);
  }
  return deviation;
}

Series scaled(Series series, double factor) {
  for (double& value : series) value *= factor;
  return series;
}

/// How many standard errors are enough, however few the steps. Where shapes show equal work, only
/// jitter is left to chance.
double most_clearance(Shapes shapes) {
  return shapes == Shapes::equal ? 6 : shapes == Shapes::unknown ? 12 : 24;
}

/// Whether a peer's steady excess lies in kernels whose work depends on the data.
bool is_in_data(const PeerWork& work, Index peer, const Deviation& deviation) {
  const double excess_share = mean_of(deviation.steady) / mean_of(deviation.typical);
  return work.depends_on_data &&
         work.fixed_work_ns[peer] < (1 + excess_share / 2) * level_of(work.fixed_work_ns);
}

class ComputeJudge {
 public:
  ComputeJudge(const Observation& seen, const Segments& segments, std::span<const PeerWork> work)
      : seen_(seen),
        job_(seen.job),
        segments_(segments),
        work_(work),
        observed_(Scenario::as_observed(seen).compute) {
    compute_ = subjects_of(job_, [&](Index rank, Index step) -> double {
      const StepSchedule& scheduled = seen.schedule.ranks[rank].steps[step];
      const bool is_measured = !scheduled.empty() && !seen.schedule.ranks[rank].estimated;
      return is_measured ? scheduled.compute : job_.ranks[rank].steps[step]->compute_ns();
    });
    if (!is_blurred_) return;
    // Work that is booked to the wrong steps still has the right total.
    for (Subject& subject : compute_) {
      std::ranges::replace_if(
          subject.values, [](double value) { return !std::isnan(value); }, mean_of(subject.values));
    }
  }

  ComputeCauses judge() && {
    std::vector<Subject> at_equal_pace = compute_;
    for (Index set = 0; set < work_.size(); ++set) blame_slow_paces(set, at_equal_pace);
    for (const RankSet& peers : seen_.layout.peer_sets) {
      Series own;
      for (const Index rank : peers) {
        if (!job_.ranks[rank].incomplete) own.push_back(mean_of(at_equal_pace[rank].values));
      }
      mean_compute_.push_back(mean_of(own));
    }
    const double spike = least_spike_share * job_.step_time_ns;
    const JobComparison comparison =
        compare_ranks(seen_.layout, at_equal_pace,
                      [&](Index set) {
                        return Tolerance{.share = chip_variation,
                                         .spike_ns = spike,
                                         .most_clearance = most_clearance(work_[set].shapes)};
                      },
                      {.share = stage_variation, .spike_ns = spike, .most_may_be_faulty = false});

    for (Index set = 0; set < work_.size(); ++set) {
      const RankSet& peers = seen_.layout.peer_sets[set];
      for (Index peer = 0; peer < peers.size(); ++peer) {
        const Index rank = peers[peer];
        const Series& measured = at_equal_pace[rank].values;
        const Deviation& from_peers = comparison.from_peers[rank];
        blame_rank(set, peer, measured,
                   as_steady_if_it_set_in(as_spikes_if_intermittent(from_peers, measured, spike)));
        blame_spikes(rank, from_peers.typical, comparison.from_stages[rank]);
      }
    }
    for (Culprit& culprit : causes_.slow_compute.culprits) {
      culprit.references = comparison.from_peers[culprit.rank].references;
    }
    locate_excess(causes_.slow_compute);
    if (keeps_changing(causes_.stall.culprits, job_)) causes_.stall.culprits.clear();
    causes_.stage_imbalance =
        find_heavy_stages(seen_, at_equal_pace, comparison, drawn_work(comparison));
    // A hot expert's stage looks light once its extra work is taken for a slow device's.
    causes_.stage_imbalance.counts_if_hidden =
        std::ranges::none_of(causes_.slow_compute.culprits, [&](const Culprit& culprit) {
          return work_[seen_.layout.peer_set_of[culprit.rank]].depends_on_data;
        });
    return std::move(causes_);
  }

 private:
  /// Where work is unequal, time per step says little of a device, but time at equal shapes does.
  void blame_slow_paces(Index set, std::vector<Subject>& at_equal_pace) {
    const std::vector<PeerWork::Pace>& paces = work_[set].paces;
    std::vector<double> healthy;
    for (const PeerWork::Pace& pace : paces) {
      // Mirrored, the faster half shows the spread even if the whole other half is slow.
      if (pace.coverage == 0 || pace.slowness >= 1) continue;
      healthy.insert(healthy.end(), {pace.slowness, 2 - pace.slowness});
    }
    const double chance = pace_clearance * robust_deviation(healthy);
    for (Index peer = 0; peer < paces.size(); ++peer) {
      const auto [slowness, coverage] = paces[peer];
      const double usual = coverage >= good_coverage ? pace_variation : rough_pace_variation;
      const Index rank = seen_.layout.peer_sets[set][peer];
      if (coverage < least_coverage || slowness <= 1 + std::max(usual, chance)) continue;
      const Series& measured = compute_[rank].values;
      const Series& typical = at_equal_pace[rank].values = scaled(measured, 1 / slowness);
      Series excess = minus(measured, typical);
      std::ranges::replace_if(
          excess, [](double value) { return std::isnan(value); }, 0);
      causes_.slow_compute.accuse({rank, Lies::in_compute, std::move(excess), measured, typical},
                                  job_);
    }
  }

  void blame_rank(Index set, Index peer, const Series& measured, const Deviation& deviation) {
    const Index rank = seen_.layout.peer_sets[set][peer];
    blame_spikes(rank, measured, deviation);
    const double excess = mean_of(deviation.steady);
    if (excess <= 0) return;
    const PeerWork& work = work_[set];
    // Where work is dealt out, those with a fair share are slower than those with too little.
    const bool is_dealt_out = work.shapes == Shapes::unequal || work.depends_on_data;
    if (is_dealt_out && mean_of(measured) < (1 + chip_variation) * mean_compute_[set]) return;
    const bool has_one_step = present_values(measured).size() < 2;
    const Culprit culprit{rank,     Lies::in_compute,  deviation.steady,
                          measured, deviation.typical, deviation.references};
    // Where hot spots move about, some rank will have its share of them in every step.
    if (is_in_data(work, peer, deviation) && 2 * moving_lag_besides(rank) > excess) return;
    if (work.shapes != Shapes::unequal) {
      if (has_one_step && work.shapes == Shapes::unknown && !is_slower_throughout(set, rank))
        return;
      causes_.slow_compute.accuse(culprit, job_);
    } else if (measured == compute_[rank].values &&
               work.paces[peer].slowness - 1 >= excess / mean_of(deviation.typical) / 2) {
      causes_.slow_compute.accuse(culprit, job_);
    } else if (!has_one_step) {
      causes_.load_imbalance.accuse(culprit, job_);
    }
  }

  /// For each set of peers, what each would get back if such excesses were dealt out evenly.
  Series drawn_work(const JobComparison& comparison) const {
    Series drawn(work_.size());
    for (Index set = 0; set < work_.size(); ++set) {
      const RankSet& peers = seen_.layout.peer_sets[set];
      for (Index peer = 0; peer < peers.size(); ++peer) {
        const Deviation& deviation = comparison.from_peers[peers[peer]];
        if (is_in_data(work_[set], peer, deviation)) drawn[set] += mean_of(deviation.steady);
      }
      drawn[set] /= peers.size();
    }
    return drawn;
  }

  /// A device that is slow at one operator is slow only between some of the collectives. With equal
  /// work its peers show which; otherwise the excess is taken from all its kernels alike.
  void locate_excess(Cause& cause) const {
    if (cause.culprits.empty()) return;
    cause.compute_scale.resize(observed_.size(), 1);
    for (const Culprit& culprit : cause.culprits) {
      const auto& steps = seen_.schedule.ranks[culprit.rank].steps;
      const std::vector<std::vector<Behind>> behind = segments_behind(culprit);
      for (Index step = 0; step < steps.size(); ++step) {
        double total = 0;
        for (const Behind& segment : behind[step]) total += segment.by;
        if (total == 0 || total < culprit.excess[step] / 2) {
          const Piece whole{steps[step].first_checkpoint, steps[step].end_checkpoint};
          shrink(whole.of(cause.compute_scale), culprit.excess[step], culprit.measured[step]);
          continue;
        }
        for (const auto& [piece, by] : behind[step]) {
          shrink(piece.of(cause.compute_scale), culprit.excess[step] * by / total,
                 piece.sum(observed_));
        }
      }
    }
  }

  struct Behind {
    Piece piece;
    double by = 0;
  };

  /// For each step, where the culprit computes longer than its healthy peers.
  std::vector<std::vector<Behind>> segments_behind(const Culprit& culprit) const {
    std::vector<std::vector<Behind>> behind(job_.steps.size());
    const Index set = seen_.layout.peer_set_of[culprit.rank];
    const RankSet& ranks = segments_[set].ranks;
    const auto seat_of = [&](Index rank) { return std::ranges::find(ranks, rank) - ranks.begin(); };
    std::vector<Index> healthy;
    for (const Index rank : culprit.references) {
      if (seat_of(rank) < std::ssize(ranks)) healthy.push_back(seat_of(rank));
    }
    const auto own = seat_of(culprit.rank);
    if (work_[set].shapes == Shapes::unequal || is_blurred_ || healthy.empty() ||
        own == std::ssize(ranks)) {
      return behind;
    }
    for (const Segment& segment : segments_[set].segments) {
      Series typical;
      for (const Index seat : healthy) typical.push_back(segment.pieces[seat].sum(observed_));
      const double by = segment.pieces[own].sum(observed_) - level_of(typical);
      if (by > 0) behind[segment.step].push_back({segment.pieces[own], by});
    }
    return behind;
  }

  /// With unequal work, a long step is a large batch.
  void blame_spikes(Index rank, const Series& measured, const Deviation& deviation) {
    if (work_[seen_.layout.peer_set_of[rank]].shapes == Shapes::unequal) return;
    causes_.stall.accuse({rank, Lies::in_compute, deviation.spikes, measured, deviation.typical,
                          deviation.references},
                         job_);
  }

  /// How long a step waits for the slowest of some peers, beyond what each has in that place every
  /// time. It is the most of any set of peers.
  double moving_lag_besides(Index rank) const {
    double most = 0;
    for (const PeerSegments& peers : segments_) {
      const auto own = std::ranges::find(peers.ranks, rank);
      std::vector<Series> lags;
      std::map<Index, Series> lasting;  // by slot, then by peer
      for (const Segment& segment : peers.segments) {
        Series& lag = lags.emplace_back(segment.sums(observed_));
        const double typical = level_of(lag);
        for (double& time : lag) time = std::max(0.0, time - typical);
        if (own != peers.ranks.end()) lag[own - peers.ranks.begin()] = 0;
        Series& least = lasting.try_emplace(segment.slot, lag).first->second;
        std::ranges::transform(least, lag, least.begin(), std::ranges::min);
      }
      double total = 0;
      for (std::size_t index = 0; index < lags.size(); ++index) {
        total += std::ranges::max(minus(lags[index], lasting[peers.segments[index].slot]));
      }
      most = std::max(most, total / job_.steps.size());
    }
    return most;
  }

  bool is_slower_throughout(Index set, Index rank) const {
    const PeerSegments& peers = segments_[set];
    const auto own = std::ranges::find(peers.ranks, rank);
    if (own == peers.ranks.end()) return true;
    std::size_t parts = 0;
    double total = 0;
    double slower = 0;
    for (const Segment& segment : peers.segments) {
      const Series times = segment.sums(observed_);
      const double time = times[own - peers.ranks.begin()];
      parts += time > 0 ? 1 : 0;
      total += time;
      const double typical = level_of(times);
      const double spread = std::max(0.0, typical - percentile(times, fast_percentile));
      if (time > typical * (1 + chip_variation / 2) + part_clearance * spread) slower += time;
    }
    return parts < enough_segments || slower >= most_of_the_work * total;
  }

  const Observation& seen_;
  const JobModel& job_;
  const Segments& segments_;
  std::span<const PeerWork> work_;
  bool is_blurred_ = are_steps_blurred(job_);
  PagedVector<float> observed_;  // the compute before each checkpoint
  std::vector<Subject> compute_;
  std::vector<double> mean_compute_;  // for each set of peers
  ComputeCauses causes_;
};

}  // namespace

ComputeCauses find_compute_causes(const Observation& seen, const Segments& segments,
                                  std::span<const PeerWork> work) {
  return ComputeJudge(seen, segments, work).judge();
}

}  // namespace tracemill::diagnosis
