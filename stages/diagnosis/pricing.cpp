#include "stages/diagnosis/pricing.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "stages/diagnosis/host_pace.hpp"
#include "stages/diagnosis/link_causes.hpp"
#include "stages/diagnosis/replay.hpp"
#include "stages/model/groups.hpp"

namespace tracemill::diagnosis {
namespace {

/// By the share that `amount` is of `total`.
void shrink(std::span<float> durations, double amount, double total) {
  if (!(total > 0)) return;
  const auto scale = static_cast<float>(std::max(0.0, 1 - amount / total));
  for (float& duration : durations) duration *= scale;
}

void remove_from_longest(std::span<float> durations, double amount) {
  std::vector<float*> longest_first;
  for (float& duration : durations) longest_first.push_back(&duration);
  std::ranges::stable_sort(longest_first, [](float* a, float* b) { return *a > *b; });
  for (float* duration : longest_first) {
    const double removed = std::min<double>(*duration, amount);
    *duration -= static_cast<float>(removed);
    amount -= removed;
  }
}

void cure(const Schedule& schedule, const Culprit& culprit, Scenario& scenario) {
  std::vector<float>& all = culprit.lies == Lies::in_compute ? scenario.compute : scenario.idle;
  for (Index index = 0; index < culprit.excess.size(); ++index) {
    if (!(culprit.excess[index] > 0)) continue;
    const StepSchedule& step = schedule.ranks[culprit.rank].steps[index];
    const std::span durations(all.data() + step.first_checkpoint, all.data() + step.end_checkpoint);
    if (culprit.lies == Lies::in_longest_pauses) {
      remove_from_longest(durations, culprit.excess[index]);
    } else if (culprit.lies == Lies::in_all_gaps) {
      shrink(durations, culprit.excess[index],
             std::accumulate(durations.begin(), durations.end(), 0.0));
    } else {
      // As a share of what was measured, since a slow device and a heavy stage multiply.
      shrink(durations, culprit.excess[index], culprit.measured[index]);
    }
  }
}

class WhatIf {
 public:
  WhatIf(const Observation& seen, const Links& links, const std::vector<Cause>& causes)
      : seen_(seen),
        causes_(causes),
        dependencies_(find_dependencies(seen)),
        link_repair_(seen, links),
        observed_(Scenario::as_observed(seen)) {}

  /// The step time, up to a constant, with the chosen causes fixed.
  template <class Choice>
  double with_fixed(Choice is_fixed) {
    std::vector<bool> fixed(causes_.size());
    std::transform(causes_.begin(), causes_.end(), fixed.begin(), is_fixed);
    const auto [entry, is_new] = step_times_.try_emplace(fixed);
    if (is_new) entry->second = replay_with(is_fixed);
    return entry->second;
  }

 private:
  template <class Choice>
  double replay_with(Choice is_fixed) const {
    std::vector<const Culprit*> culprits;
    std::vector<Index> traffic;
    for (const Cause& cause : causes_) {
      if (!is_fixed(cause)) continue;
      for (const Culprit& culprit : cause.culprits) culprits.push_back(&culprit);
      traffic.insert(traffic.end(), cause.traffic.begin(), cause.traffic.end());
    }
    std::ranges::stable_sort(culprits, {}, &Culprit::lies);
    Scenario scenario = observed_;
    for (const Culprit* culprit : culprits) cure(seen_.schedule, *culprit, scenario);
    link_repair_.mend(traffic, scenario.transfer);
    for (const Cause& cause : causes_) {
      if (!is_fixed(cause) && !cause.job_wide) hold_hosts(cause, culprits, scenario);
    }
    return replay(seen_, dependencies_, scenario);
  }

  void hold_hosts(const Cause& left, std::span<const Culprit* const> cured,
                  Scenario& scenario) const {
    for (const Culprit& culprit : left.culprits) {
      if (left.kind == CauseKind::data_wait) hold_to_fetches(seen_, culprit.rank, scenario);
      if (left.kind == CauseKind::host_bound)
        hold_to_launches(seen_, culprit.rank, cured, scenario);
    }
  }

  const Observation& seen_;
  const std::vector<Cause>& causes_;
  Dependencies dependencies_;
  LinkRepair link_repair_;
  Scenario observed_;
  std::map<std::vector<bool>, double> step_times_;
};

/// For each rank, whether its pipeline has a gap. A wait for a rank that is not there looks like
/// transfer, which no fix would shorten.
std::vector<bool> find_broken_chains(const Observation& seen) {
  const JobModel& job = seen.job;
  model::Partition pipelines(job.ranks.size());
  for (const Group& group : job.groups) {
    if (!group.point_to_point) continue;
    for (const Index member : group.members) pipelines.join(group.members.front(), member);
  }
  std::vector<bool> broken(job.ranks.size());
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    if (!job.ranks[rank].communicates() ||
        lacks_partners(job, seen.matching.meetings, job.ranks[rank])) {
      broken[pipelines.set_of(rank)] = true;
    }
  }
  for (Index rank = 0; rank < job.ranks.size(); ++rank)
    broken[rank] = broken[pipelines.set_of(rank)];
  return broken;
}

void bound_if_unfollowed(const std::vector<bool>& broken, Cause& cause) {
  if (cause.job_wide || cause.culprits.empty()) return;
  const auto is_broken = [&](const Culprit& culprit) { return broken[culprit.rank]; };
  const double excess = mean(cause.worst_culprit().excess);
  if (std::ranges::none_of(cause.culprits, is_broken) || cause.cost_ns >= excess) return;
  cause.cost_ns = cause.unmasked_cost_ns = excess;
  cause.cost_is_bound = true;
}

}  // namespace

void price(const Observation& seen, const Links& links, std::vector<Cause>& causes) {
  if (causes.empty()) return;
  WhatIf what_if(seen, links, causes);
  const std::vector<bool> broken = find_broken_chains(seen);
  const double as_it_is = what_if.with_fixed([](const Cause&) { return false; });
  const double at_best = what_if.with_fixed([](const Cause&) { return true; });
  for (Cause& cause : causes) {
    const double without = what_if.with_fixed([&](const Cause& other) { return &other == &cause; });
    const double alone = what_if.with_fixed([&](const Cause& other) { return &other != &cause; });
    cause.cost_ns = std::max(0.0, as_it_is - without);
    cause.unmasked_cost_ns = std::max(0.0, alone - at_best);
    bound_if_unfollowed(broken, cause);
  }
  const double least = least_cost_share * seen.job.step_time_ns;
  std::erase_if(causes, [&](const Cause& cause) {
    return std::max(cause.cost_ns, cause.unmasked_cost_ns) < least;
  });
  std::ranges::stable_sort(causes, [](const Cause& a, const Cause& b) {
    return std::tie(a.cost_ns, a.unmasked_cost_ns) > std::tie(b.cost_ns, b.unmasked_cost_ns);
  });
}

}  // namespace tracemill::diagnosis
