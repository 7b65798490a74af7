// Pipeline stages that have more work than others.

#include <cmath>

#include "stages/diagnosis/causes/cause.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// For each set of peers, their mean compute without their own faults; `absent` if unknown.
Series stage_loads(const Observation& seen, std::span<const Subject> compute,
                   const JobComparison& comparison) {
  Series loads;
  for (const RankSet& peers : seen.layout.peer_sets) {
    Series own;
    for (const Index rank : peers) {
      if (seen.job.ranks[rank].incomplete || !seen.job.ranks[rank].communicates()) continue;
      const Deviation& faults = comparison.from_peers[rank];
      own.push_back(mean_of(minus(minus(compute[rank].values, faults.steady), faults.spikes)));
    }
    loads.push_back(mean_of(own) > 0 ? mean_of(own) : absent);
  }
  return loads;
}

/// A hot expert takes its tokens from its peers, whose stage then seems lighter than it is.
bool is_heavy_only_beside_hot_experts(Index stage, const Series& loads, const Series& drawn_work) {
  const auto outweighs = [&](double load) { return loads[stage] > (1 + stage_variation) * load; };
  bool seems_heavy = false;
  for (Index other = 0; other < loads.size(); ++other) {
    if (outweighs(loads[other] + drawn_work[other])) return false;
    seems_heavy |= outweighs(loads[other]);
  }
  return seems_heavy;
}

}  // namespace

Cause find_heavy_stages(const Observation& seen, std::span<const Subject> compute,
                        const JobComparison& comparison, const Series& drawn_work) {
  const JobModel& job = seen.job;
  Cause cause{CauseKind::stage_imbalance};
  const Series loads = stage_loads(seen, compute, comparison);
  Series all = present_values(loads);
  if (all.size() < 2) return cause;
  // Stages that were not captured count as typical.
  all.resize(std::max<std::size_t>(all.size(), seen.census.stages), level_of(all));
  const double even = mean(all);
  const auto load_of = [&](Index rank) { return loads[seen.layout.peer_set_of[rank]]; };

  const auto accuse = [&](Index rank, const Series& excess, const Series& typical) {
    if (is_heavy_only_beside_hot_experts(seen.layout.peer_set_of[rank], loads, drawn_work)) return;
    cause.accuse({rank, Lies::in_compute, excess, comparison.from_peers[rank].typical, typical,
                  comparison.from_stages[rank].references},
                 job);
  };
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    accuse(rank, comparison.from_stages[rank].steady, comparison.from_stages[rank].typical);
  }
  // If none is heavier than most, one or two may be lighter than the rest.
  const bool is_any_heavier = !cause.culprits.empty();
  for (Index rank = 0; rank < job.ranks.size() && !is_any_heavier && all.size() > 2; ++rank) {
    if (!(load_of(rank) > (1 + stage_variation) * even)) continue;
    accuse(rank, Series(job.steps.size(), load_of(rank) - even),
           Series(job.steps.size(), std::ranges::min(all)));
  }

  cause.compute_scale.resize(seen.schedule.checkpoints.size(), 1);
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    const RankSchedule& schedule = seen.schedule.ranks[rank];
    const Piece whole{schedule.first_checkpoint, schedule.end_checkpoint};
    if (!std::isnan(load_of(rank)))
      std::ranges::fill(whole.of(cause.compute_scale), even / load_of(rank));
  }
  return cause;
}

}  // namespace tracemill::diagnosis
