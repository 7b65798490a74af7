// Something that stands clear of the noise, and what would have to change to be rid of it.
#pragma once

#include <algorithm>
#include <vector>

#include "stages/diagnosis/comparison.hpp"
#include "stages/diagnosis/observation.hpp"

namespace tracemill::diagnosis {

/// A cause is reported only if it can cost this share of the step.
constexpr double least_cost_share = 0.01;

enum class CauseKind { slow_compute, stage_imbalance, host_bound, data_wait, stall, slow_link };

/// Where in a step an excess lies. A step's pauses are removed before the rest of its idle time.
enum class Lies { in_compute, in_longest_pauses, in_all_gaps };

struct Culprit {
  Index rank = 0;
  Lies lies = Lies::in_compute;
  Series excess;  // what the fix removes

  // The metric that gave it away.
  Series measured;
  Series typical;
  std::vector<Index> references;  // healthy ranks, the most typical first
};

struct Cause {
  CauseKind kind = CauseKind::slow_compute;
  /// Every rank has it, so there is no typical value and the fix removes all of it.
  bool job_wide = false;
  std::vector<Culprit> culprits;  // a rank can be here twice: for itself, and for its stage
  std::vector<Index> traffic;     // of a slow link: indexes into Links::traffic

  // Set by price().
  double cost_ns = 0;
  double unmasked_cost_ns = 0;
  /// Its effects could not be followed, so the costs are its whole excess.
  bool cost_is_bound = false;

  /// Leaves out a culprit whose excess is too small to matter even on the critical path.
  void accuse(Culprit culprit, const JobModel& job) {
    if (mean(culprit.excess) < least_cost_share * job.step_time_ns) return;
    culprits.push_back(std::move(culprit));
  }

  const Culprit& worst_culprit() const {
    return *std::ranges::max_element(culprits, {},
                                     [](const Culprit& culprit) { return mean(culprit.excess); });
  }
};

/// A subject for each rank, from `figure(rank, step)` for each step that the rank has. Ranks that
/// lost data would set too low a standard, and so set none.
template <class Figure>
std::vector<Subject> subjects_of(const JobModel& job, Figure figure) {
  std::vector<Subject> subjects;
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    Subject& subject = subjects.emplace_back();
    subject.may_be_typical = !job.ranks[rank].incomplete;
    for (Index step = 0; step < job.steps.size(); ++step) {
      subject.values.push_back(job.ranks[rank].steps[step] ? figure(rank, step) : absent);
    }
  }
  return subjects;
}

}  // namespace tracemill::diagnosis
