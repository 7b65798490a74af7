#include "stages/cluster/pipeline_stages.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace tracemill::cluster {
namespace {

/// Disjoint sets of ranks, each led by its lowest. A rank never joined leads itself.
class Partition {
 public:
  int leader(int rank) {
    int top = rank;
    for (auto up = parents_.find(top); up != parents_.end(); up = parents_.find(top)) {
      top = up->second;
    }
    while (rank != top) rank = std::exchange(parents_[rank], top);
    return top;
  }

  void join(const RankSet& ranks) {
    for (const int rank : ranks) {
      const int ours = leader(ranks.front());
      const int theirs = leader(rank);
      if (ours != theirs) parents_[std::max(ours, theirs)] = std::min(ours, theirs);
    }
  }

 private:
  std::map<int, int> parents_;
};

bool spans_distinct_pipelines(const RankSet& group, Partition& pipelines) {
  std::vector<int> leaders;
  leaders.reserve(group.size());
  for (const int rank : group) leaders.push_back(pipelines.leader(rank));
  std::sort(leaders.begin(), leaders.end());
  return std::adjacent_find(leaders.begin(), leaders.end()) == leaders.end();
}

}  // namespace

std::vector<RankSet> pipeline_stages(std::span<const int> ranks,
                                     std::span<const RankSet> point_to_point_groups,
                                     std::span<const RankSet> collective_groups) {
  const auto joins_ranks = [](const RankSet& group) { return group.size() > 1; };
  if (std::none_of(point_to_point_groups.begin(), point_to_point_groups.end(), joins_ranks)) {
    return {};
  }

  Partition pipelines;
  for (const RankSet& group : point_to_point_groups) pipelines.join(group);
  Partition stages;
  for (const RankSet& group : collective_groups) {
    if (spans_distinct_pipelines(group, pipelines)) stages.join(group);
  }

  std::map<int, RankSet> by_leader;
  for (const int rank : ranks) by_leader[stages.leader(rank)].push_back(rank);
  std::vector<RankSet> found;
  for (auto& [leader, members] : by_leader) {
    std::sort(members.begin(), members.end());
    found.push_back(std::move(members));
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace tracemill::cluster
