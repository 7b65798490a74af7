// Something that stands clear of the noise, and what would have to change to be rid of it.
#pragma once

#include <algorithm>
#include <vector>

#include "stages/diagnosis/causes/comparison.hpp"
#include "stages/diagnosis/causes/segments.hpp"
#include "stages/diagnosis/causes/shapes.hpp"
#include "stages/diagnosis/replay/replay.hpp"

namespace tracemill::diagnosis {

/// A cause is reported only if it can cost this share of the step.
constexpr double least_cost_share = 0.01;

/// Stages can be balanced only to the nearest layer.
constexpr double stage_variation = 0.05;

enum class CauseKind {
  slow_compute,
  stage_imbalance,
  host_bound,
  data_wait,
  stall,
  slow_link,
  load_imbalance,
  unseen_rank,
};

const char* name_of(CauseKind kind);

/// Whom a cause is held against.
enum class Blame {
  culprits,
  every_rank,  // so there is no typical value, and the fix removes all of it
  nobody,      // the slowest rank keeps changing
};

/// Where in a step an excess lies. A step's pauses are removed before the rest of its idle time.
enum class Lies { in_compute, in_longest_pauses, in_all_gaps, in_collectives };

struct Culprit {
  Index rank = 0;
  Lies lies = Lies::in_compute;
  Series excess;

  // The metric that gave it away.
  Series measured;
  Series typical;
  std::vector<Index> references;  // healthy ranks, the most typical first
};

struct Cause {
  CauseKind kind = CauseKind::slow_compute;
  Blame blame = Blame::culprits;
  /// A rank can be here twice: for itself, and for its stage. Where nobody is to blame, or the
  /// culprit was not captured, they only show where to look.
  std::vector<Culprit> culprits;
  /// Differences that are always there are worth reporting only when they are large.
  double least_share = least_cost_share;
  /// A pause in every step that delays nobody may itself be a wait, for something not recorded.
  bool may_be_a_wait = false;
  /// Whether it is reported while it costs nothing, for what it will cost once others are fixed.
  bool counts_if_hidden = true;
  /// It acts through ranks that are not there, so a replay misses part of its cost.
  bool is_unfollowed = false;

  // The fix. Unless one of these says otherwise, it removes the culprits' excess.
  PagedVector<float> compute_scale;  // for each checkpoint: work is moved, not deleted
  PagedVector<float> idle_relief;    // for each checkpoint
  std::vector<Index> traffic;        // of a slow link: indexes into Links::traffic
  /// Groups that wait for an unseen rank, and the share of their stalls that it causes.
  std::vector<std::pair<Index, float>> stalled_groups;
  /// Besides any of those: what fused kernels would save of their own work, by operation.
  PagedVector<std::pair<Index, float>> fused_relief;

  std::vector<int> unseen_candidates;  // rank numbers, rising

  // Set by price().
  double cost_ns = 0;
  double unmasked_cost_ns = 0;
  /// Its effects could not be followed, so the costs are its whole excess.
  bool cost_is_bound = false;
  /// It may be a wait and costs nothing, so it is left out of every replay.
  bool is_taken_for_wait = false;

  bool removes_excess() const {
    return compute_scale.empty() && idle_relief.empty() && kind != CauseKind::unseen_rank;
  }

  /// Leaves out a culprit whose excess is too small to matter even on the critical path.
  void accuse(Culprit culprit, const JobModel& job) {
    if (mean_of(culprit.excess) < least_cost_share * job.step_time_ns) return;
    culprits.push_back(std::move(culprit));
  }

  const Culprit& worst_culprit() const {
    return *std::ranges::max_element(
        culprits, {}, [](const Culprit& culprit) { return mean_of(culprit.excess); });
  }
};

/// Every candidate, before any is priced.
std::vector<Cause> find_causes(const Observation& seen);

/// The observed durations with these causes fixed, slow links aside.
Scenario cured_of(const Observation& seen, std::span<const Cause* const> causes);

// The parts of find_causes.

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

struct ComputeCauses {
  Cause slow_compute{CauseKind::slow_compute};
  Cause stall{CauseKind::stall};  // kernels that take far longer in some steps only
  Cause stage_imbalance{CauseKind::stage_imbalance};
  Cause load_imbalance{CauseKind::load_imbalance};  // ranks that get more work in every step
};

/// Causes that show as time spent computing. `work` has an entry for each set of peers.
ComputeCauses find_compute_causes(const Observation& seen, const Segments& segments,
                                  std::span<const PeerWork> work);

/// `comparison` is of `compute`. `drawn_work` has, for each set of peers, what each may have lost
/// to a hot expert among them. The fix gives every stage the mean of them all.
Cause find_heavy_stages(const Observation& seen, std::span<const Subject> compute,
                        const JobComparison& comparison, const Series& drawn_work);

struct IdleCauses {
  Cause data_wait{CauseKind::data_wait};
  Cause host_bound{CauseKind::host_bound};
  Cause stall{CauseKind::stall};

  Cause job_data_wait{CauseKind::data_wait, Blame::every_rank};
  Cause job_host_bound{CauseKind::host_bound, Blame::every_rank};
  Cause job_stall{CauseKind::stall, Blame::every_rank};
};

/// Causes that leave a device with nothing to run. Time spent waiting in a collective is not idle
/// time, which is why a victim is never accused. Slow kernels hide a host's gaps, so the ranks of
/// `slow_compute` set no standard.
IdleCauses find_idle_causes(const Observation& seen, const Cause& slow_compute);

struct UnevenWork {
  Cause imbalance{CauseKind::load_imbalance, Blame::nobody};
  Cause noise{CauseKind::slow_compute, Blame::nobody};  // never reported, but accounted for
};

/// What is left of the differences between peers' compute in `cured`, evened out between
/// collectives. It names the ranks of `lasting`, if any.
UnevenWork find_uneven_work(const Observation& seen, const Segments& segments,
                            std::span<const PeerWork> work, const Scenario& cured, Cause lasting);

/// A fused kernel's own work lies in what looks like its transfer. These say how much of that
/// would go with a slow device, a slow link, and unequal work.
void relieve_fused_kernels_of_culprits(const Observation& seen, Cause& slow_compute);
void relieve_fused_kernels_of_link(const Observation& seen, Cause& slow_link);
void even_out_fused_kernels(const Observation& seen, const Scenario& cured, Cause& imbalance);

/// The same for their idle time. If pauses strike one rank after another, it takes over those of
/// `stall`, which `cured` must still have.
Cause find_scattered_pauses(const Observation& seen, const Segments& segments, Scenario cured,
                            Cause& stall);

/// Whether the excess strikes different ranks in different steps.
bool keeps_changing(std::span<const Culprit> culprits, const JobModel& job);

/// A cause for each pair of ranks, the one that loses most transit time first.
std::vector<Cause> find_slow_links(const JobModel& job, const Links& links);

/// Ranks of a tensor-parallel group that lacks members, whose fused kernels take longer than the
/// same kernels in whole groups. The excess is a wait, as nothing else would show it.
std::vector<Culprit> find_waits_in_kernels(const Observation& seen, double least_excess);

/// Groups that stall for a member that was not captured, unless `others` explain it.
Cause find_unseen_ranks(const Observation& seen, std::span<const Cause> others);

}  // namespace tracemill::diagnosis
