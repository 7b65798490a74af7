#include "stages/diagnosis/compute_causes.hpp"

namespace tracemill::diagnosis {
namespace {

/// Healthy chips differ by a percent or two. Stages can be balanced only to the nearest layer.
constexpr double chip_variation = 0.03;
constexpr double stage_variation = 0.05;
/// Of the step time. Batches differ in cost, so one step's compute may be well above the rest.
constexpr double least_spike_share = 0.1;

}  // namespace

ComputeCauses find_compute_causes(const Observation& seen) {
  const JobModel& job = seen.job;
  const std::vector<Subject> compute = subjects_of(job, [&](Index rank, Index step) -> double {
    const StepSchedule& scheduled = seen.schedule.ranks[rank].steps[step];
    const bool is_measured = !scheduled.empty() && !seen.schedule.ranks[rank].estimated;
    return is_measured ? scheduled.compute : job.ranks[rank].steps[step]->compute_ns();
  });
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
    accuse(causes.slow_compute, compute[rank].values, from_peers);
    accuse(causes.stage_imbalance, from_peers.typical, comparison.from_stages[rank]);
  }
  return causes;
}

}  // namespace tracemill::diagnosis
