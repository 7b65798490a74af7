// Groups that wait for a member that was not captured.

#include <algorithm>
#include <map>
#include <set>

#include "stages/diagnosis/causes/cause.hpp"

namespace tracemill::diagnosis {
namespace {

// Shares of the step: beyond like groups, and where all like groups wait.
constexpr double least_contrast_share = 0.02;
constexpr double least_shared_share = 0.08;
constexpr double group_variation = 0.25;

/// A captured member of a group.
struct Waiter {
  Index group = 0;
  Index rank = 0;
  double stalled = 0;  // in a step
  /// Those that outlast their transfer. Shorter ones can be overheads that a transit leaves out.
  Series long_stalls;
};

/// Groups in which peers make the same calls.
struct LikeGroups {
  std::vector<Waiter> waiters;
  std::vector<Subject> waits;  // for each of them
  int calls = 0;
};

void add_waiter(const Observation& seen, Waiter waiter,
                std::map<Index, LikeGroups>& by_first_slot) {
  const JobModel& job = seen.job;
  const Rank& rank = job.ranks[waiter.rank];
  Subject waits{Series(job.steps.size())};
  waiter.long_stalls = waits.values;
  Index first_slot = none;
  int calls = 0;
  for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
    const Operation& operation = job.operations[index];
    if (operation.group != waiter.group || !job.is_in_step(operation)) continue;
    // The schedule makes every stage wait, whether its neighbour is in sight or not.
    waits.values[operation.step] += job.groups[waiter.group].point_to_point
                                        ? seen.waits.before_transfer(index)
                                        : seen.waits.stall_of(index);
    if (seen.waits.stall_of(index) >= seen.transfer_of(index)) {
      waiter.long_stalls[operation.step] += seen.waits.stall_of(index);
    }
    waiter.stalled += 1.0 * seen.waits.stall_of(index) / rank.digest->steps_size();
    first_slot = std::min(first_slot, seen.layout.slot_of[index]);
    ++calls;
  }
  if (calls == 0 || rank.incomplete) return;
  LikeGroups& like = by_first_slot[first_slot];
  like.waiters.push_back(std::move(waiter));
  like.waits.push_back(std::move(waits));
  like.calls = std::max(like.calls, calls);
}

/// The captured ranks that meet this one in the group's first operator that meets any.
RankSet company_of(const Observation& seen, Index group, Index rank) {
  const Rank& own = seen.job.ranks[rank];
  for (Index index = own.first_operation; index < own.end_operation; ++index) {
    const Index meeting = seen.matching.meetings.meeting_of(index);
    if (seen.job.operations[index].group != group || meeting == none) continue;
    RankSet company;
    for (const Index other : seen.matching.meetings.operations(meeting)) {
      company.push_back(seen.job.operations[other].rank);
    }
    return company;
  }
  return {rank};
}

/// Any member of a collective waits for the last, but a send only for its own other end. Kernels
/// that name no group may be of several, each with a member to speak for it.
RankSet witnesses_of(const Observation& seen, Index index) {
  const Group& group = seen.job.groups[index];
  if (group.point_to_point) return group.members;
  if (!group.anonymous) return {group.members.front()};
  RankSet witnesses;
  std::ranges::copy_if(group.members, std::back_inserter(witnesses), [&](Index member) {
    const RankSet company = company_of(seen, index, member);
    const auto shares_host = [&](Index other) {
      return seen.job.ranks[other].host() == seen.job.ranks[member].host();
    };
    // Across hosts such kernels are slower anyway.
    return member == group.members.front() || (member == company.front() && company.size() > 1 &&
                                               std::ranges::all_of(company, shares_host));
  });
  return witnesses;
}

std::vector<LikeGroups> find_like_groups(const Observation& seen) {
  const JobModel& job = seen.job;
  std::map<Index, LikeGroups> by_first_slot;
  for (Index group = 0; group < job.groups.size(); ++group) {
    for (const Index member : witnesses_of(seen, group)) {
      add_waiter(seen, {group, member}, by_first_slot);
    }
  }
  std::vector<LikeGroups> all;
  all.reserve(by_first_slot.size());
  for (auto& [slot, like] : by_first_slot) all.push_back(std::move(like));
  // A slow rank's closest partners wait for it first; the other groups only inherit the delay.
  std::ranges::stable_sort(all, std::greater(), &LikeGroups::calls);
  return all;
}

class UnseenFinder {
 public:
  explicit UnseenFinder(const Observation& seen) : seen_(seen), step_time_(seen.job.step_time_ns) {}

  Cause find(std::span<const Cause> others) && {
    const std::vector<LikeGroups> all = find_like_groups(seen_);
    for (const LikeGroups& like : all) {
      if (cause_.culprits.empty()) suspect_outliers(like);
    }
    if (cause_.culprits.empty()) {
      for (const LikeGroups& like : all) suspect_all(like);
    }
    if (cause_.culprits.empty() && seen_.layout.is_pipelined) suspect_kernels();
    if (cause_.culprits.empty()) return std::move(cause_);

    // The absent member may itself have waited for a culprit in sight, or take turns at being last.
    for (const Cause& other : others) {
      if (other.blame == Blame::every_rank ||
          2 * mean_of(other.worst_culprit().excess) < mean_of(cause_.worst_culprit().excess)) {
        continue;
      }
      if (other.blame == Blame::culprits) return {CauseKind::unseen_rank};
      are_all_known_ = false;
    }
    if (are_all_known_) cause_.unseen_candidates.assign(candidates_.begin(), candidates_.end());
    // Other absent ranks pass the delay on to their own groups.
    for (Index group = 0; group < seen_.job.groups.size(); ++group) {
      if (seen_.census.groups[group].may_lack_members &&
          (!seen_.job.groups[group].point_to_point || is_paced_by_peers(group))) {
        shares_.try_emplace(group, 1);
      }
    }
    cause_.stalled_groups.assign(shares_.begin(), shares_.end());
    return std::move(cause_);
  }

 private:
  /// Whether the group's sends lack their other ends, while its members share a tensor-parallel
  /// group with ranks whose sends do not. Those keep the pipeline's schedule in a replay.
  bool is_paced_by_peers(Index group) const {
    const JobModel& job = seen_.job;
    const auto has_partners = [&](Index rank) {
      return !lacks_partners(job, seen_.matching.meetings, job.ranks[rank]);
    };
    return std::ranges::all_of(job.groups[group].members, [&](Index member) {
      return std::ranges::any_of(seen_.census.tensor_groups[member].captured, has_partners);
    });
  }

  /// In a pipeline, groups also wait for the schedule, unless all their members are of one stage.
  bool admit_in_pipeline(Index index) {
    const GroupCensus& group = seen_.census.groups[index];
    if (group.role == "tp") return true;
    if (!group.may_lack_members || (group.role != "dp" && group.role != "ep")) return false;
    // The absent member has a pipeline of its own, and may only pass on another's delay.
    are_all_known_ &=
        std::ssize(group.absent) == seen_.census.job_ranks - std::ssize(seen_.job.ranks);
    cause_.is_unfollowed = true;
    return true;
  }

  void suspect(const Waiter& waiter, Culprit culprit) {
    const GroupCensus& group = seen_.census.groups[waiter.group];
    if (!group.may_lack_members || 2 * waiter.stalled < mean_of(culprit.excess)) return;
    culprit.rank = waiter.rank;
    culprit.lies = Lies::in_collectives;
    shares_[waiter.group] = std::min(1.0, mean_of(culprit.excess) / waiter.stalled);
    cause_.culprits.push_back(std::move(culprit));
    candidates_.insert(group.absent.begin(), group.absent.end());
    are_all_known_ &= !group.absent.empty();
  }

  void suspect_outliers(const LikeGroups& like) {
    const double least = least_contrast_share * step_time_;
    std::vector<Deviation> deviations = compare(like.waits, {group_variation, least, least});
    for (Index index = 0; index < like.waiters.size(); ++index) {
      Deviation& deviation = deviations[index];
      if (mean_of(deviation.steady) < least) continue;
      for (Index& reference : deviation.references) reference = like.waiters[reference].rank;
      suspect(like.waiters[index], {.excess = deviation.steady,
                                    .measured = like.waits[index].values,
                                    .typical = deviation.typical,
                                    .references = deviation.references});
    }
  }

  void suspect_all(const LikeGroups& like) {
    for (Index index = 0; index < like.waiters.size(); ++index) {
      const Series& waits = like.waits[index].values;
      const double least = least_shared_share * step_time_;
      if (mean_of(waits) < least) continue;
      if (seen_.layout.is_pipelined && !admit_in_pipeline(like.waiters[index].group)) continue;
      are_all_known_ &= mean_of(like.waiters[index].long_stalls) >= least;
      suspect(like.waiters[index],
              {.excess = waits, .measured = waits, .typical = Series(waits.size())});
      // A wait in a few steps only is no lasting property of anyone.
      are_all_known_ &= 2 * std::ranges::min(waits) >= mean_of(waits);
    }
  }

  void suspect_kernels() {
    const JobModel& job = seen_.job;
    for (Culprit& waiter : find_waits_in_kernels(seen_, least_shared_share * step_time_)) {
      const Rank& rank = job.ranks[waiter.rank];
      std::vector<Index> kernels;
      double total = 0;
      for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
        if (!job.is_fused(index) || !job.is_in_step(job.operations[index])) continue;
        kernels.push_back(index);
        total += seen_.transfer_of(index);
      }
      const double share = mean_of(waiter.excess) * job.steps.size() / total;
      for (const Index index : kernels) {
        cause_.fused_relief.emplace_back(index, share * seen_.transfer_of(index));
      }
      const TensorGroup& group = seen_.census.tensor_groups[waiter.rank];
      candidates_.insert(group.absent.begin(), group.absent.end());
      if (waiter.rank == group.captured.front()) cause_.culprits.push_back(std::move(waiter));
    }
  }

  const Observation& seen_;
  double step_time_;
  Cause cause_{CauseKind::unseen_rank};
  std::map<Index, float> shares_;  // of each group's stalls
  std::set<int> candidates_;
  bool are_all_known_ = true;
};

}  // namespace

Cause find_unseen_ranks(const Observation& seen, std::span<const Cause> others) {
  if (!seen.census.lacks_ranks) return {CauseKind::unseen_rank};
  return UnseenFinder(seen).find(others);
}

}  // namespace tracemill::diagnosis
