#include "stages/diagnosis/replay/what_if.hpp"

#include <algorithm>
#include <tuple>

#include "stages/diagnosis/replay/host_pace.hpp"

namespace tracemill::diagnosis {
namespace {

/// A cause that costs nothing yet is reported if it will cost this share of the step.
constexpr double least_hidden_share = 0.03;
/// A device this much slower than its peers is reported whatever it costs.
constexpr double far_slower_share = 0.2;

/// For each rank, whether its pipeline has a gap. No fix would shorten a wait for a rank that is
/// not there.
std::vector<bool> find_broken_chains(const Observation& seen) {
  const JobModel& job = seen.job;
  const std::vector<Index>& pipeline_of = seen.layout.pipeline_of;
  std::vector<bool> broken(job.ranks.size());
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    if (!job.ranks[rank].communicates() ||
        lacks_partners(job, seen.matching.meetings, job.ranks[rank])) {
      broken[pipeline_of[rank]] = true;
    }
  }
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    broken[rank] = broken[pipeline_of[rank]];
  }
  return broken;
}

void set_bound(const Observation& seen, Cause& cause) {
  double excess = mean_of(cause.worst_culprit().excess);
  if (cause.kind == CauseKind::stage_imbalance) {
    excess *= 1 - 1.0 / std::max(seen.census.stages, 2);  // the stage keeps its share of it
  }
  if (cause.cost_ns >= excess) return;
  cause.cost_ns = cause.unmasked_cost_ns = excess;
  cause.cost_is_bound = true;
}

bool is_far_slower(const Cause& cause) {
  if (cause.kind != CauseKind::slow_compute || cause.blame != Blame::culprits) return false;
  const Culprit& worst = cause.worst_culprit();
  return mean_of(worst.excess) >= far_slower_share * mean_of(worst.typical);
}

bool is_worth_reporting(const Cause& cause, double step_time) {
  // Small differences always grow once the large ones are gone.
  const double least_hidden =
      cause.least_share <= least_hidden_share ? least_hidden_share : 2 * cause.least_share;
  return cause.cost_ns >= cause.least_share * step_time || is_far_slower(cause) ||
         (cause.counts_if_hidden && !cause.may_be_a_wait &&
          cause.unmasked_cost_ns >= least_hidden * step_time);
}

}  // namespace

WhatIf::WhatIf(const Replayer& replay, std::span<const Cause> causes)
    : seen_(replay.seen()), replay_(replay), causes_(causes) {
  if (std::ranges::count(causes, CauseKind::slow_link, &Cause::kind) > 0)
    link_repair_.emplace(seen_);
}

Scenario WhatIf::scenario_with(const Fixes& fixed) const {
  std::vector<const Cause*> cured;
  std::vector<const Culprit*> culprits;
  std::vector<Index> traffic;
  for (std::size_t index = 0; index < causes_.size(); ++index) {
    if (!fixed[index]) continue;
    const Cause& cause = *cured.emplace_back(&causes_[index]);
    traffic.insert(traffic.end(), cause.traffic.begin(), cause.traffic.end());
    if (cause.blame == Blame::nobody) continue;
    for (const Culprit& culprit : cause.culprits) culprits.push_back(&culprit);
  }
  Scenario scenario = cured_of(seen_, cured);
  if (link_repair_) link_repair_->mend(traffic, scenario.transfer);
  for (std::size_t index = 0; index < causes_.size(); ++index) {
    const Cause& left = causes_[index];
    if (fixed[index] || left.blame != Blame::culprits) continue;
    for (const Culprit& culprit : left.culprits) {
      if (left.kind == CauseKind::data_wait) hold_to_fetches(seen_, culprit.rank, scenario);
      if (left.kind == CauseKind::host_bound) {
        hold_to_launches(seen_, culprit.rank, culprits, scenario);
      }
    }
  }
  return scenario;
}

Fixes WhatIf::as_observed() const {
  Fixes fixed(causes_.size());
  for (std::size_t index = 0; index < fixed.size(); ++index) {
    fixed[index] = causes_[index].is_taken_for_wait;
  }
  return fixed;
}

std::vector<Outcome> WhatIf::outcomes_with(std::span<const Fixes> all,
                                           const ParallelFor& parallel_for) {
  std::vector<std::pair<const Fixes, Outcome>*> unknown;
  for (const Fixes& fixed : all) {
    const auto [entry, is_new] = outcomes_.try_emplace(fixed);
    if (is_new) unknown.push_back(&*entry);
  }
  parallel_for(unknown.size(), [&](std::size_t index) {
    auto& [fixed, outcome] = *unknown[index];
    outcome = replay_(scenario_with(fixed));
  });
  std::vector<Outcome> outcomes;
  outcomes.reserve(all.size());
  for (const Fixes& fixed : all) outcomes.push_back(outcomes_.at(fixed));
  return outcomes;
}

std::size_t price(const Replayer& replay, const ParallelFor& parallel_for,
                  std::vector<Cause>& causes) {
  const Observation& seen = replay.seen();
  WhatIf what_if(replay, causes);
  // Of each cause that `is_asked` for, when the others are as in `others`.
  const auto savings = [&](const Fixes& others, auto is_asked) {
    std::vector<Fixes> without_and_with(2 * causes.size(), others);
    for (std::size_t index = 0; index < causes.size(); ++index) {
      if (!is_asked(causes[index])) continue;
      without_and_with[2 * index][index] = false;
      without_and_with[2 * index + 1][index] = true;
    }
    const std::vector<Outcome> outcomes = what_if.outcomes_with(without_and_with, parallel_for);
    std::vector<double> saved(causes.size());
    for (std::size_t index = 0; index < causes.size(); ++index) {
      saved[index] =
          std::max(0.0, outcomes[2 * index].step_time - outcomes[2 * index + 1].step_time);
    }
    return saved;
  };
  const auto any = [](const Cause& /*cause*/) { return true; };
  const double step_time = seen.job.step_time_ns;

  const std::vector<double> alone =
      savings(Fixes(causes.size()), std::mem_fn(&Cause::may_be_a_wait));
  for (std::size_t index = 0; index < causes.size(); ++index) {
    Cause& cause = causes[index];
    cause.is_taken_for_wait = cause.may_be_a_wait && alone[index] < cause.least_share * step_time;
  }
  const std::vector<double> costs = savings(what_if.as_observed(), any);
  Fixes removable(causes.size());  // ordinary differences stay, whatever is fixed
  for (std::size_t index = 0; index < causes.size(); ++index) {
    Cause& cause = causes[index];
    cause.cost_ns = costs[index];
    removable[index] =
        cause.blame != Blame::nobody || cause.cost_ns >= cause.least_share * step_time;
  }
  const std::vector<double> unmasked_costs = savings(removable, any);
  const std::vector<bool> broken = find_broken_chains(seen);
  for (std::size_t index = 0; index < causes.size(); ++index) {
    Cause& cause = causes[index];
    cause.unmasked_cost_ns = unmasked_costs[index];
    const bool is_unfollowed =
        cause.is_unfollowed || std::ranges::any_of(cause.culprits, [&](const Culprit& culprit) {
          return broken[culprit.rank];
        });
    if (is_unfollowed && cause.blame == Blame::culprits) set_bound(seen, cause);
  }
  const auto rest = std::ranges::stable_partition(
      causes, [&](const Cause& cause) { return is_worth_reporting(cause, step_time); });
  std::stable_sort(causes.begin(), rest.begin(), [](const Cause& a, const Cause& b) {
    return std::tie(a.cost_ns, a.unmasked_cost_ns) > std::tie(b.cost_ns, b.unmasked_cost_ns);
  });
  return rest.begin() - causes.begin();
}

}  // namespace tracemill::diagnosis
