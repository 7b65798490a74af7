// Causes that belong to no rank, since the slowest one keeps changing.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "stages/diagnosis/causes/cause.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

// Shares of the step. Some rank is always last, so without proof of a cause it must cost more.
constexpr double least_unequal_work_share = 0.02;
constexpr double least_unexplained_share = 0.08;
constexpr double least_pauses_share = 0.02;

/// Equal work takes this much more or less time on healthy devices.
constexpr double jitter_share = 0.04;

/// A pause lasts this share of a step; anything shorter is a host's jitter.
constexpr double shortest_pause_share = 0.01;
/// Pauses are of one kind as long as each is at least this share of the next longer one.
constexpr double like_pause_share = 0.1;

/// How far the slowest rank of each segment falls behind, summed by step, and who is behind most.
class Laggards {
 public:
  Laggards(const JobModel& job, const RankSet& ranks)
      : ranks_(ranks),
        slowest_(job.steps.size()),
        typical_(job.steps.size()),
        behind_(job.steps.size(), std::vector<double>(ranks.size())) {}

  void add(Index step, std::span<const double> times, double typical) {
    slowest_[step] += std::max(std::ranges::max(times), typical);
    typical_[step] += typical;
    for (std::size_t peer = 0; peer < times.size(); ++peer) {
      behind_[step][peer] += std::max(0.0, times[peer] - typical);
    }
  }

  /// The rank that fell behind most in the worst step, beside the one that did least.
  Culprit as_example(Lies lies) const {
    Culprit example{.lies = lies,
                    .excess = minus(slowest_, typical_),
                    .measured = slowest_,
                    .typical = typical_};
    const auto& worst = behind_[std::ranges::max_element(example.excess) - example.excess.begin()];
    const auto [least, most] = std::ranges::minmax_element(worst);
    example.rank = ranks_[most - worst.begin()];
    if (least != most) example.references = {ranks_[least - worst.begin()]};
    return example;
  }

 private:
  const RankSet& ranks_;
  Series slowest_;
  Series typical_;
  std::vector<std::vector<double>> behind_;  // by step, then by peer
};

/// Segments of a step that run the same kernels, such as the forward passes of its micro-batches,
/// could all have had the same work. Any other stands alone.
std::tuple<Index, std::uint32_t, Index> work_key(const Observation& seen, const Segment& segment) {
  std::uint32_t kernels = 0;
  for (Index index = segment.pieces[0].first; index < segment.pieces[0].end; ++index) {
    kernels += seen.schedule.checkpoints[index].kernels;
  }
  return {segment.step, kernels, kernels == 0 ? segment.slot : none};
}

Culprit even_out(const Observation& seen, const PeerSegments& peers, bool pools_like_segments,
                 std::span<const float> compute, UnevenWork& uneven) {
  const auto key_of = [&](const Segment& segment) {
    return pools_like_segments ? work_key(seen, segment)
                               : std::tuple(segment.step, 0U, segment.slot);
  };
  std::map<std::tuple<Index, std::uint32_t, Index>, std::vector<double>> like_means;
  for (const Segment& segment : peers.segments) {
    like_means[key_of(segment)].push_back(mean(segment.sums(compute)));
  }
  for (auto& [key, means] : like_means) means = {mean(means)};

  Laggards laggards(seen.job, peers.ranks);
  for (const Segment& segment : peers.segments) {
    const std::vector<double> times = segment.sums(compute);
    const double even = like_means[key_of(segment)].front();
    laggards.add(segment.step, times, even);
    const auto is_near = [&](double time) { return std::abs(time - even) <= jitter_share * even; };
    auto& scale =
        (std::ranges::all_of(times, is_near) ? uneven.noise : uneven.imbalance).compute_scale;
    for (std::size_t peer = 0; peer < times.size(); ++peer) {
      if (times[peer] > 0) std::ranges::fill(segment.pieces[peer].of(scale), even / times[peer]);
    }
  }
  return laggards.as_example(Lies::in_compute);
}

/// Idle time in one segment of one rank, beyond what that part of a step usually has.
struct Delay {
  Index rank = 0;
  Index step = 0;
  Piece piece;
  double length = 0;
  double usual = 0;

  bool is_pause(const JobModel& job) const {
    return length >= std::max(usual, shortest_pause_share * job.step_time_ns);
  }
};

void find_delays(const Observation& seen, const PeerSegments& peers, std::span<const float> idle,
                 PagedVector<Delay>& delays, std::vector<Culprit>& examples) {
  std::map<Index, std::vector<double>> by_slot;
  for (const Segment& segment : peers.segments) {
    std::ranges::copy(segment.sums(idle), std::back_inserter(by_slot[segment.slot]));
  }
  for (auto& [slot, times] : by_slot) times = {percentile(std::move(times), 25)};

  Laggards laggards(seen.job, peers.ranks);
  for (const Segment& segment : peers.segments) {
    const std::vector<double> times = segment.sums(idle);
    // What all peers have at once is no rank's bad luck, and neither is starting the profiler.
    const bool is_shared = times.size() > 1 || segment.step == 0;
    const double usual =
        std::max(by_slot[segment.slot][0], is_shared ? std::ranges::min(times) : 0);
    laggards.add(segment.step, times, usual);
    for (std::size_t peer = 0; peer < times.size(); ++peer) {
      if (times[peer] <= usual) continue;
      delays.push_back(
          {peers.ranks[peer], segment.step, segment.pieces[peer], times[peer] - usual, usual});
    }
  }
  examples.push_back(laggards.as_example(Lies::in_longest_pauses));
}

PagedVector<Delay> find_delays(const Observation& seen, const Segments& segments,
                               const Scenario& scenario, std::vector<Culprit>& examples) {
  PagedVector<Delay> delays;
  examples.clear();
  for (const PeerSegments& peers : segments) {
    if (!peers.segments.empty()) find_delays(seen, peers, scenario.idle, delays, examples);
  }
  return delays;
}

/// For each rank that has one of the longest delays, the steps in which it does.
std::map<Index, std::set<Index>> longest_of(std::span<const Delay> all, const JobModel& job) {
  std::vector<Delay> delays;
  std::ranges::copy_if(all, std::back_inserter(delays),
                       [&](const Delay& delay) { return delay.is_pause(job); });
  std::ranges::stable_sort(delays, std::greater(), &Delay::length);
  std::map<Index, std::set<Index>> steps;
  for (std::size_t index = 0; index < delays.size(); ++index) {
    if (index > 0 && delays[index].length < like_pause_share * delays[index - 1].length) break;
    steps[delays[index].rank].insert(delays[index].step);
  }
  return steps;
}

/// Ranks that are all struck in the same steps, as a host's are, have one cause between them.
bool strikes_in_turn(const std::map<Index, std::set<Index>>& steps_by_rank) {
  return std::ranges::any_of(steps_by_rank, [&](const auto& entry) {
    return entry.second != steps_by_rank.begin()->second;
  });
}

/// If work moves about in other stages, it may be luck that it stayed put in one for a few steps.
bool moves_as_much_elsewhere(const Layout& layout, const Cause& lasting,
                             std::span<const Culprit> examples) {
  if (lasting.culprits.empty()) return false;
  std::set<Index> accused_sets;
  for (const Culprit& culprit : lasting.culprits)
    accused_sets.insert(layout.peer_set_of[culprit.rank]);
  const double excess = mean_of(lasting.worst_culprit().excess);
  return std::ranges::any_of(examples, [&](const Culprit& example) {
    return !accused_sets.contains(layout.peer_set_of[example.rank]) &&
           2 * mean_of(example.excess) > excess;
  });
}

void keep_worst_example(Cause& cause) {
  if (!cause.culprits.empty()) cause.culprits = {cause.worst_culprit()};
}

}  // namespace

bool keeps_changing(std::span<const Culprit> culprits, const JobModel& job) {
  PagedVector<Delay> delays;
  for (const Culprit& culprit : culprits) {
    for (Index step = 0; step < culprit.excess.size(); ++step) {
      delays.push_back({.rank = culprit.rank, .step = step, .length = culprit.excess[step]});
    }
  }
  const auto steps_by_rank = longest_of(delays, job);
  const auto is_occasional = [&](const auto& entry) {
    return 2 * entry.second.size() <= job.steps.size();
  };
  return steps_by_rank.size() > 2 && strikes_in_turn(steps_by_rank) &&
         2 * std::ranges::count_if(steps_by_rank, is_occasional) >= std::ssize(steps_by_rank);
}

UnevenWork find_uneven_work(const Observation& seen, const Segments& segments,
                            std::span<const PeerWork> work, const Scenario& cured, Cause lasting) {
  UnevenWork uneven;
  Cause& cause = uneven.imbalance;
  cause.compute_scale.resize(cured.compute.size(), 1);
  uneven.noise.compute_scale = cause.compute_scale;
  uneven.noise.least_share = 1;
  for (Index set = 0; set < segments.size(); ++set) {
    if (segments[set].segments.empty()) continue;
    // Only in a pipeline does one micro-batch wait for another's work.
    const bool pools = seen.layout.is_pipelined && work[set].shapes != Shapes::equal;
    cause.culprits.push_back(even_out(seen, segments[set], pools, cured.compute, uneven));
  }
  if (moves_as_much_elsewhere(seen.layout, lasting, cause.culprits)) lasting.culprits.clear();
  keep_worst_example(cause);
  if (cause.culprits.empty()) return uneven;
  uneven.noise.culprits = cause.culprits;

  const PeerWork& worst = work[seen.layout.peer_set_of[cause.culprits[0].rank]];
  const auto is_unequal = [](const PeerWork& peers) { return peers.shapes == Shapes::unequal; };
  if (std::ranges::any_of(work, is_unequal)) even_out_fused_kernels(seen, cured, cause);
  if (!lasting.culprits.empty()) {
    cause.blame = Blame::culprits;
    cause.culprits = std::move(lasting.culprits);
  } else if (std::ranges::any_of(work, is_unequal)) {
    cause.least_share = least_unequal_work_share;
  } else {
    cause.least_share = least_unexplained_share;
    if (worst.shapes == Shapes::equal && !worst.depends_on_data)
      cause.kind = CauseKind::slow_compute;
  }
  return uneven;
}

Cause find_scattered_pauses(const Observation& seen, const Segments& segments, Scenario cured,
                            Cause& stall) {
  Cause cause{CauseKind::stall, Blame::nobody};
  PagedVector<Delay> delays = find_delays(seen, segments, cured, cause.culprits);
  const auto longest = longest_of(delays, seen.job);
  if (strikes_in_turn(longest)) {
    stall.culprits.clear();
  } else if (stall.culprits.size() > 1) {
    std::erase_if(stall.culprits,
                  [&](const Culprit& culprit) { return !longest.contains(culprit.rank); });
  }
  for (const Culprit& culprit : stall.culprits) {
    for (Index step = 0; step < culprit.excess.size(); ++step) {
      const StepSchedule& own = seen.schedule.ranks[culprit.rank].steps[step];
      remove_from_longest(Piece{own.first_checkpoint, own.end_checkpoint}.of(cured.idle),
                          culprit.excess[step]);
    }
  }
  if (!stall.culprits.empty()) delays = find_delays(seen, segments, cured, cause.culprits);
  keep_worst_example(cause);

  double in_pauses = 0;
  double in_jitter = 0;
  for (const Delay& delay : delays)
    (delay.is_pause(seen.job) ? in_pauses : in_jitter) += delay.length;
  if (in_pauses < in_jitter) cause.kind = CauseKind::host_bound;
  cause.least_share = in_pauses < in_jitter ? least_unexplained_share : least_pauses_share;

  cause.idle_relief = cured.idle;
  for (const Delay& delay : delays) remove_from_longest(delay.piece.of(cured.idle), delay.length);
  for (Index index = 0; index < cured.idle.size(); ++index) {
    cause.idle_relief[index] -= cured.idle[index];
  }
  return cause;
}

}  // namespace tracemill::diagnosis
