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
                                        : seen.waits.stalled[index];
    if (seen.waits.stalled[index] >= seen.transfer_of(index)) {
      waiter.long_stalls[operation.step] += seen.waits.stalled[index];
    }
    waiter.stalled += 1.0 * seen.waits.stalled[index] / rank.digest->steps_size();
    first_slot = std::min(first_slot, seen.layout.slot_of[index]);
    ++calls;
  }
  if (calls == 0 || rank.incomplete) return;
  LikeGroups& like = by_first_slot[first_slot];
  like.waiters.push_back(std::move(waiter));
  like.waits.push_back(std::move(waits));
  like.calls = std::max(like.calls, calls);
}

std::vector<LikeGroups> find_like_groups(const Observation& seen) {
  const JobModel& job = seen.job;
  std::map<Index, LikeGroups> by_first_slot;
  for (Index group = 0; group < job.groups.size(); ++group) {
    // Any member of a collective waits for the last, but a send only for its own other end.
    const std::vector<Index>& members = job.groups[group].members;
    for (const Index member :
         std::span(members).first(job.groups[group].point_to_point ? members.size() : 1)) {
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
    // In a pipeline, groups also wait for the schedule.
    if (cause_.culprits.empty() && !seen_.layout.is_pipelined) {
      for (const LikeGroups& like : all) suspect_all(like);
    }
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
      if (seen_.census.groups[group].may_lack_members && !seen_.job.groups[group].point_to_point) {
        shares_.try_emplace(group, 1);
      }
    }
    cause_.stalled_groups.assign(shares_.begin(), shares_.end());
    return std::move(cause_);
  }

 private:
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
      are_all_known_ &= mean_of(like.waiters[index].long_stalls) >= least;
      suspect(like.waiters[index],
              {.excess = waits, .measured = waits, .typical = Series(waits.size())});
      // A wait in a few steps only is no lasting property of anyone.
      are_all_known_ &= 2 * std::ranges::min(waits) >= mean_of(waits);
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
