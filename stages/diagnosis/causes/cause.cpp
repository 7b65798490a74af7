#include "stages/diagnosis/causes/cause.hpp"

#include <array>
#include <numeric>

namespace tracemill::diagnosis {
namespace {

void remove_excess(const Schedule& schedule, const Culprit& culprit, Scenario& scenario) {
  PagedVector<float>& all = culprit.lies == Lies::in_compute ? scenario.compute : scenario.idle;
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

void apply_fix(const JobModel& job, const Cause& cause, Scenario& scenario) {
  for (Index index = 0; index < cause.compute_scale.size(); ++index) {
    scenario.compute[index] *= cause.compute_scale[index];
  }
  for (Index index = 0; index < cause.idle_relief.size(); ++index) {
    scenario.idle[index] = std::max(0.0F, scenario.idle[index] - cause.idle_relief[index]);
  }
  for (const auto& [operation, relief] : cause.fused_relief) {
    scenario.transfer[operation] = std::max(0.0F, scenario.transfer[operation] - relief);
  }
  if (scenario.stalled.empty()) return;
  for (const auto& [group, share] : cause.stalled_groups) {
    for (const Index member : job.groups[group].members) {
      const Rank& rank = job.ranks[member];
      for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
        if (job.operations[index].group == group) scenario.stalled[index] *= 1 - share;
      }
    }
  }
}

}  // namespace

const char* name_of(CauseKind kind) {
  constexpr std::array names = {"slow_compute", "stage_imbalance", "host_bound",     "data_wait",
                                "stall",        "slow_link",       "load_imbalance", "unseen_rank"};
  return names.at(static_cast<std::size_t>(kind));
}

Scenario cured_of(const Observation& seen, std::span<const Cause* const> causes) {
  std::vector<const Culprit*> culprits;
  for (const Cause* cause : causes) {
    if (!cause->removes_excess()) continue;
    for (const Culprit& culprit : cause->culprits) culprits.push_back(&culprit);
  }
  std::ranges::stable_sort(culprits, {}, &Culprit::lies);
  Scenario scenario = Scenario::as_observed(seen);
  for (const Culprit* culprit : culprits) remove_excess(seen.schedule, *culprit, scenario);
  for (const Cause* cause : causes) apply_fix(seen.job, *cause, scenario);
  return scenario;
}

// First what lasts, and so can be held against a rank; then what moves, in what is left.
std::vector<Cause> find_causes(const Observation& seen) {
  const Segments segments = cut_into_segments(seen);
  std::vector<PeerWork> work;
  work.reserve(seen.layout.peer_sets.size());
  for (const RankSet& peers : seen.layout.peer_sets) work.push_back(compare_work(seen.job, peers));
  ComputeCauses compute = find_compute_causes(seen, segments, work);
  relieve_fused_kernels_of_culprits(seen, compute.slow_compute);
  IdleCauses idle = find_idle_causes(seen, compute.slow_compute);
  if (keeps_changing(idle.data_wait.culprits, seen.job)) idle.data_wait.blame = Blame::nobody;

  const Cause* const lasting[] = {&compute.slow_compute, &compute.stall,      &idle.data_wait,
                                  &idle.host_bound,      &idle.job_data_wait, &idle.job_stall};
  Scenario cured = cured_of(seen, lasting);
  UnevenWork uneven =
      find_uneven_work(seen, segments, work, cured, std::move(compute.load_imbalance));
  Cause scattered = find_scattered_pauses(seen, segments, std::move(cured), idle.stall);
  idle.stall.may_be_a_wait &= compute.stall.culprits.empty();
  std::ranges::move(compute.stall.culprits, std::back_inserter(idle.stall.culprits));

  std::vector<Cause> causes;
  for (Cause* cause : {&compute.slow_compute, &compute.stage_imbalance, &uneven.imbalance,
                       &uneven.noise, &idle.data_wait, &idle.host_bound, &idle.stall, &scattered,
                       &idle.job_data_wait, &idle.job_host_bound, &idle.job_stall}) {
    if (!cause->culprits.empty()) causes.push_back(std::move(*cause));
  }
  Cause unseen = find_unseen_ranks(seen, causes);
  if (!unseen.culprits.empty()) causes.push_back(std::move(unseen));
  return causes;
}

}  // namespace tracemill::diagnosis
