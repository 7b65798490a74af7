// Groups that wait for a member that was not captured.

#include <algorithm>
#include <map>
#include <tuple>

#include "stages/diagnosis/causes/cause.hpp"

namespace tracemill::diagnosis {
namespace {

// Shares of the step: beyond like groups, and where all like groups wait.
constexpr double least_contrast_share = 0.02;
constexpr double least_shared_share = 0.1;
constexpr double group_variation = 0.5;

/// Groups in which peers make the same calls.
struct LikeGroups {
  std::vector<Index> groups;
  std::vector<Subject> stalls;  // for each group
  int calls = 0;
};

std::vector<LikeGroups> find_like_groups(const Observation& seen) {
  const JobModel& job = seen.job;
  std::map<Index, LikeGroups> by_first_slot;
  for (Index group = 0; group < job.groups.size(); ++group) {
    if (job.groups[group].point_to_point) continue;
    const Rank& rank = job.ranks[job.groups[group].members.front()];
    Subject stalls{Series(job.steps.size())};
    Index first_slot = none;
    int calls = 0;
    for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
      const Operation& operation = job.operations[index];
      if (operation.group != group || !job.is_in_step(operation)) continue;
      stalls.values[operation.step] += seen.waits.stalled[index];
      first_slot = std::min(first_slot, seen.layout.slot_of[index]);
      ++calls;
    }
    if (calls == 0 || rank.incomplete) continue;
    LikeGroups& like = by_first_slot[first_slot];
    like.groups.push_back(group);
    like.stalls.push_back(std::move(stalls));
    like.calls = std::max(like.calls, calls);
  }
  std::vector<LikeGroups> all;
  all.reserve(by_first_slot.size());
  for (auto& [slot, like] : by_first_slot) all.push_back(std::move(like));
  // A slow rank's closest partners wait for it first; the other groups only inherit the delay.
  std::ranges::stable_sort(all, std::greater(), &LikeGroups::calls);
  return all;
}

void suspect(const Observation& seen, Index group, Culprit waiter, Cause& cause) {
  if (!seen.census.groups[group].may_lack_members) return;
  waiter.rank = seen.job.groups[group].members.front();
  waiter.lies = Lies::in_collectives;
  for (Index& reference : waiter.references) reference = seen.job.groups[reference].members.front();
  const double share = std::min(1.0, mean_of(waiter.excess) / mean_of(waiter.measured));
  cause.stalled_groups.emplace_back(group, static_cast<float>(share));
  cause.culprits.push_back(std::move(waiter));
}

void suspect_outliers(const Observation& seen, const LikeGroups& like, Cause& cause) {
  const double least = least_contrast_share * seen.job.step_time_ns;
  std::vector<Deviation> deviations = compare(like.stalls, {group_variation, least, least});
  for (Index index = 0; index < like.groups.size(); ++index) {
    Deviation& deviation = deviations[index];
    if (mean_of(deviation.steady) < least) continue;
    for (Index& reference : deviation.references) reference = like.groups[reference];
    suspect(seen, like.groups[index],
            {.excess = deviation.steady,
             .measured = like.stalls[index].values,
             .typical = deviation.typical,
             .references = deviation.references},
            cause);
  }
}

void suspect_all(const Observation& seen, const LikeGroups& like, Cause& cause) {
  for (Index index = 0; index < like.groups.size(); ++index) {
    const Series& stalls = like.stalls[index].values;
    if (level_of(stalls) < least_shared_share * seen.job.step_time_ns) continue;
    suspect(seen, like.groups[index],
            {.excess = stalls, .measured = stalls, .typical = Series(stalls.size())}, cause);
  }
}

/// A wait for an absent member is no fault of its own if that member may itself have been waiting
/// for a culprit that is in sight.
bool is_explained(const Cause& unseen, std::span<const Cause> others) {
  const double wait = mean_of(unseen.worst_culprit().excess);
  return std::ranges::any_of(others, [&](const Cause& other) {
    return other.blame == Blame::culprits && 2 * mean_of(other.worst_culprit().excess) >= wait;
  });
}

}  // namespace

Cause find_unseen_ranks(const Observation& seen, std::span<const Cause> others) {
  Cause cause{CauseKind::unseen_rank};
  if (!seen.census.lacks_ranks) return cause;
  const std::vector<LikeGroups> all = find_like_groups(seen);
  for (const LikeGroups& like : all) {
    if (cause.culprits.empty()) suspect_outliers(seen, like, cause);
  }
  // In a pipeline a group also waits for the schedule. Elsewhere nothing says which of the absent
  // is late, or that it is always the same.
  if (cause.culprits.empty() && !seen.layout.is_pipelined) {
    cause.blame = Blame::nobody;
    for (const LikeGroups& like : all) suspect_all(seen, like, cause);
  }
  if (!cause.culprits.empty() && is_explained(cause, others)) cause.culprits.clear();
  return cause;
}

}  // namespace tracemill::diagnosis
