#include "stages/diagnosis/replay/host_pace.hpp"

#include <algorithm>

namespace tracemill::diagnosis {
namespace {

using Kind = Checkpoint::Kind;

/// Calls `visit(index, step, schedule)` for each step whose start on the host is known.
template <class Visit>
void for_each_step(const Observation& seen, Index rank, Visit visit) {
  for (Index index = 0; index < seen.job.steps.size(); ++index) {
    StepSchedule schedule = seen.schedule.ranks[rank].steps[index];
    const digest::Step* step = seen.job.ranks[rank].steps[index];
    if (schedule.empty() || step->host_start_ns() == 0) continue;
    // Operations that outlast the last step come after its host has finished.
    while (!schedule.empty() &&
           seen.schedule.checkpoints[schedule.end_checkpoint - 1].kind != Kind::step_end) {
      --schedule.end_checkpoint;
    }
    if (!schedule.empty()) visit(index, *step, schedule);
  }
}

void hold(Scenario& scenario, Index checkpoint, double time) {
  scenario.host_ready.resize(scenario.compute.size());
  scenario.host_ready[checkpoint] = std::max<float>(scenario.host_ready[checkpoint], time);
}

/// What the cures take off a host.
struct Relief {
  Series pauses;
  double launches_left = 1;  // a share; a stage that sheds work has fewer kernels to launch
};

Relief relief_of(const JobModel& job, Index rank, std::span<const Culprit* const> cured) {
  const auto calls_per_step = [&](Index of) {
    double calls = 0;
    for (const auto& type : job.ranks[of].digest->operator_types()) calls += type.calls();
    return calls / job.ranks[of].digest->steps_size();
  };
  Relief relief{Series(job.steps.size())};
  for (const Culprit* culprit : cured) {
    if (culprit->rank != rank) continue;
    if (culprit->lies == Lies::in_longest_pauses) {
      std::ranges::transform(relief.pauses, culprit->excess, relief.pauses.begin(), std::plus());
    } else if (culprit->lies == Lies::in_compute && !culprit->references.empty()) {
      const double share = calls_per_step(culprit->references.front()) / calls_per_step(rank);
      if (share > 0) relief.launches_left = std::min(relief.launches_left, share);
    }
  }
  return relief;
}

}  // namespace

void hold_to_launches(const Observation& seen, Index rank, std::span<const Culprit* const> cured,
                      Scenario& scenario) {
  const Index first_operation = seen.job.ranks[rank].first_operation;
  const auto& lags = seen.job.ranks[rank].digest->communication().launch_lag_ns();
  if (lags.empty()) return;
  const Relief relief = relief_of(seen.job, rank, cured);
  for_each_step(seen, rank, [&](Index number, const digest::Step& step, const StepSchedule& own) {
    double launched = 0;
    for (Index index = own.first_checkpoint; index < own.end_checkpoint; ++index) {
      const Checkpoint& checkpoint = seen.schedule.checkpoints[index];
      if (checkpoint.kind == Kind::operation_start) {
        const Nanoseconds launch = seen.job.operations[checkpoint.operation].start -
                                   lags[checkpoint.operation - first_operation];
        const double work = launch - step.host_start_ns() - relief.pauses[number];
        launched = std::max(launched, work * relief.launches_left);
      }
      hold(scenario, index, launched);
    }
  });
}

void hold_to_fetches(const Observation& seen, Index rank, Scenario& scenario) {
  for_each_step(seen, rank, [&](Index, const digest::Step& step, const StepSchedule& own) {
    hold(scenario, own.end_checkpoint - 1, step.data_wait_ns());
    // The previous step's last operation can end just inside this one, if only by rounding.
    Index index = own.first_checkpoint;
    while (index + 1 < own.end_checkpoint &&
           seen.schedule.checkpoints[index].kind == Kind::operation_end) {
      ++index;
    }
    const Checkpoint& first = seen.schedule.checkpoints[index];
    if (first.kind != Kind::operation_start) return;
    // A fetch that the first kernels did not wait for was for a later step.
    const Nanoseconds reached = seen.job.operations[first.operation].start - step.host_start_ns();
    const double fetched = std::min<double>(step.data_wait_ns(), reached - first.compute);
    hold(scenario, index, fetched + scenario.compute[index]);
  });
}

}  // namespace tracemill::diagnosis
