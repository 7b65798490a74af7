#include "stages/diagnosis/compute_causes.hpp"

#include <cmath>
#include <utility>

#include "stages/diagnosis/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// Healthy chips differ by a percent or two. Stages can be balanced only to the nearest layer.
constexpr double chip_variation = 0.03;
constexpr double stage_variation = 0.05;
/// Of the step time. Batches differ in cost, so one step's compute may be well above the rest.
constexpr double least_spike_share = 0.1;
/// A step is spared if its excess is under this share of the usual one.
constexpr double spared_compute_share = 0.25;
/// How many times the first step's operations the last must hold to show a backlog.
constexpr int blurred_ratio = 2;

/// Long kernels in two steps of three shift the median, but a slow device would spare no step.
Deviation as_spikes_if_intermittent(Deviation deviation, const Series& measured, double spike) {
  const double usual = median(deviation.steady);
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

/// Work that is booked to the wrong steps still has the right total.
void even_out(Series& compute) {
  std::ranges::replace_if(
      compute, [](double value) { return !std::isnan(value); }, mean(compute));
}

}  // namespace

bool are_steps_blurred(const JobModel& job) {
  return std::ranges::any_of(job.ranks, [&](const Rank& rank) {
    const auto& steps = rank.digest->steps();
    if (rank.digest->has_launches() || steps.size() < 2 || steps[0].host_start_ns() == 0)
      return false;
    const auto operations_in = [&](const digest::Step& step) {
      return std::ranges::count_if(job.operations_of(rank), [&](const Operation& operation) {
        return operation.start >= step.start_ns() && operation.start < step.end_ns();
      });
    };
    return operations_in(*steps.rbegin()) > blurred_ratio * operations_in(steps[0]);
  });
}

ComputeCauses find_compute_causes(const Observation& seen) {
  const JobModel& job = seen.job;
  std::vector<Subject> compute = subjects_of(job, [&](Index rank, Index step) -> double {
    const StepSchedule& scheduled = seen.schedule.ranks[rank].steps[step];
    const bool is_measured = !scheduled.empty() && !seen.schedule.ranks[rank].estimated;
    return is_measured ? scheduled.compute : job.ranks[rank].steps[step]->compute_ns();
  });
  if (are_steps_blurred(job)) {
    for (Subject& subject : compute) even_out(subject.values);
  }
  const double spike = least_spike_share * job.step_time_ns;
  const JobComparison comparison =
      compare_ranks(seen.layout, compute, {.share = chip_variation, .spike_ns = spike},
                    {.share = stage_variation, .spike_ns = spike, .most_may_be_faulty = false});

  ComputeCauses causes;
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    const auto accuse = [&](Cause& steady, const Series& measured, const Deviation& deviation) {
      Culprit culprit{rank,     Lies::in_compute,  deviation.steady,
                      measured, deviation.typical, deviation.references};
      steady.accuse(culprit, job);
      culprit.excess = deviation.spikes;
      causes.stall.accuse(std::move(culprit), job);
    };
    const Deviation& from_peers = comparison.from_peers[rank];
    accuse(causes.slow_compute, compute[rank].values,
           as_spikes_if_intermittent(from_peers, compute[rank].values, spike));
    accuse(causes.stage_imbalance, from_peers.typical, comparison.from_stages[rank]);
  }
  return causes;
}

}  // namespace tracemill::diagnosis
