#include "stages/diagnosis/observation/layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "stages/model/groups.hpp"

namespace tracemill::diagnosis {
namespace {

/// Peers may differ by an operator cut off at a step's edge, or by the odd extra broadcast.
constexpr double most_extra_operations = 0.2;

/// Empty without a pipeline.
std::vector<RankSet> find_stages(const JobModel& job, const RankSet& everyone) {
  std::vector<model::RankSet> point_to_point;
  std::vector<model::RankSet> collective;
  for (const Group& group : job.groups) {
    (group.point_to_point ? point_to_point : collective)
        .emplace_back(group.members.begin(), group.members.end());
  }
  const model::RankSet ranks(everyone.begin(), everyone.end());
  std::vector<RankSet> stages;
  for (const auto& stage : model::pipeline_stages(ranks, point_to_point, collective)) {
    stages.emplace_back(stage.begin(), stage.end());
  }
  return stages;
}

/// What a rank's place in a pipeline makes it do in a step.
struct Role {
  Pattern opening = Pattern::everyone;  // of the first send or receive
  int operations = 0;
  Index rank = 0;

  auto operator<=>(const Role&) const = default;
};

Role role_of(const JobModel& job, Index rank) {
  std::map<Index, int> operations;
  std::map<Index, Pattern> openings;
  for (const Operation& operation : job.operations_of(job.ranks[rank])) {
    ++operations[operation.step];
    const Pattern pattern = job.pattern_of(operation);
    if (is_point_to_point(pattern)) openings.try_emplace(operation.step, pattern);
  }
  const auto busiest = std::ranges::max_element(
      operations, [](const auto& a, const auto& b) { return a.second < b.second; });
  if (busiest == operations.end()) return {.rank = rank};
  return {openings[busiest->first], busiest->second, rank};
}

/// With ranks missing, a job-wide group can pass for one within a stage, and join ranks that do
/// different work. Their roles tell them apart.
void split_by_role(const JobModel& job, const RankSet& stage, std::vector<RankSet>& peer_sets) {
  std::vector<Role> roles;
  roles.reserve(stage.size());
  for (const Index rank : stage) roles.push_back(role_of(job, rank));
  std::ranges::sort(roles);
  const Role* previous = nullptr;
  for (const Role& role : roles) {
    const bool alike = previous != nullptr && previous->operations > 0 &&
                       role.opening == previous->opening &&
                       role.operations <= previous->operations * (1 + most_extra_operations) + 1;
    if (!alike) peer_sets.emplace_back();
    peer_sets.back().push_back(role.rank);
    previous = &role;
  }
}

Layout find_peers(const JobModel& job) {
  RankSet everyone(job.ranks.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  if (std::ranges::none_of(job.groups, &Group::point_to_point)) return {{everyone}, {everyone}};

  Layout layout{.stages = find_stages(job, everyone), .is_pipelined = true};
  if (layout.stages.empty()) layout.stages = {everyone};  // the other end of every send is missing
  for (const RankSet& stage : layout.stages) split_by_role(job, stage, layout.peer_sets);
  for (RankSet& peers : layout.peer_sets) std::ranges::sort(peers);
  std::ranges::sort(layout.peer_sets);
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    if (!job.ranks[rank].communicates()) layout.unplaced.push_back(rank);
  }
  return layout;
}

std::vector<Index> find_pipelines(const JobModel& job) {
  model::Partition pipelines(job.ranks.size());
  for (const Group& group : job.groups) {
    if (!group.point_to_point) continue;
    for (const Index member : group.members) pipelines.join(group.members.front(), member);
  }
  std::vector<Index> pipeline_of(job.ranks.size());
  for (Index rank = 0; rank < job.ranks.size(); ++rank) pipeline_of[rank] = pipelines.set_of(rank);
  return pipeline_of;
}

PagedVector<Index> number_slots(const JobModel& job, const std::vector<Index>& peer_set_of) {
  /// A rank's calls of one type in one group.
  struct Series {
    int ordinal = 0;  // among the rank's series of that type, by first use
    Index step = none;
    int calls = 0;  // so far in that step
  };
  absl::flat_hash_map<std::tuple<Index, Index, int, int>, Index> slots;
  PagedVector<Index> slot_of(job.operations.size(), none);
  for (const Rank& rank : job.ranks) {
    absl::flat_hash_map<std::pair<Index, Index>, Series> all_series;
    std::vector<int> series_of_type(job.types.size());
    for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
      const Operation& operation = job.operations[index];
      if (!job.is_in_step(operation)) continue;
      const auto [entry, is_new] = all_series.try_emplace({operation.group, operation.type});
      Series& series = entry->second;
      if (is_new) series.ordinal = series_of_type[operation.type]++;
      if (std::exchange(series.step, operation.step) != operation.step) series.calls = 0;
      const std::tuple key(peer_set_of[operation.rank], operation.type, series.ordinal,
                           series.calls++);
      slot_of[index] = slots.try_emplace(key, slots.size()).first->second;
    }
  }
  return slot_of;
}

}  // namespace

Layout infer_layout(const JobModel& job) {
  if (job.ranks.empty()) return {};
  Layout layout = find_peers(job);
  layout.peer_set_of.resize(job.ranks.size());
  for (Index set = 0; set < layout.peer_sets.size(); ++set) {
    for (const Index rank : layout.peer_sets[set]) layout.peer_set_of[rank] = set;
  }
  layout.pipeline_of = find_pipelines(job);
  layout.slot_of = number_slots(job, layout.peer_set_of);
  return layout;
}

}  // namespace tracemill::diagnosis
