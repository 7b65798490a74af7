#include "stages/model/groups.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace tracemill::model {

Partition::Partition(std::size_t size) : parent_(size) {
  std::iota(parent_.begin(), parent_.end(), 0);
}

std::uint32_t Partition::set_of(std::uint32_t member) {
  while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
  return member;
}

bool Partition::join(std::uint32_t a, std::uint32_t b) {
  a = set_of(a);
  b = set_of(b);
  parent_[std::max(a, b)] = std::min(a, b);
  return a != b;
}

void Seating::seat(int rank, std::uint32_t position) {
  position_of_rank_.try_emplace(rank, position);
  rank_at_position_.try_emplace(position, rank);
  mention(position);
}

void Seating::mention(std::uint32_t position) {
  last_position_ = std::max(last_position_, position);
}

void Seating::fill_in(const RankSet& members) {
  if (last_position_ >= members.size()) return;
  const auto fits = [&](const auto& seat) { return members[seat.second] == seat.first; };
  if (!std::ranges::all_of(position_of_rank_, fits)) return;
  for (std::uint32_t position = 0; position < members.size(); ++position) {
    rank_at_position_.try_emplace(position, members[position]);
  }
}

std::optional<int> Seating::rank_at(std::uint32_t position, int reporter) const {
  // Pairs of ranks can share a hash, and then several ranks claim one position.
  const auto own = position_of_rank_.find(reporter);
  if (own != position_of_rank_.end() && own->second == position) return reporter;
  const auto seated = rank_at_position_.find(position);
  return seated != rank_at_position_.end() ? std::optional(seated->second) : std::nullopt;
}

std::vector<RankSet> pipeline_stages(std::span<const int> ranks,
                                     std::span<const RankSet> point_to_point_groups,
                                     std::span<const RankSet> collective_groups) {
  const auto joins_ranks = [](const RankSet& group) { return group.size() > 1; };
  if (std::ranges::none_of(point_to_point_groups, joins_ranks)) return {};

  // A declared rank can be any number, so the partitions count those that occur.
  std::map<int, std::uint32_t> places;
  const auto note = [&places](std::span<const int> some) {
    for (const int rank : some) places.try_emplace(rank, places.size());
  };
  note(ranks);
  std::ranges::for_each(point_to_point_groups, note);
  std::ranges::for_each(collective_groups, note);
  const auto join = [&places](Partition& sets, const RankSet& group) {
    for (const int rank : group) sets.join(places[group.front()], places[rank]);
  };

  Partition pipelines(places.size());
  for (const RankSet& group : point_to_point_groups) join(pipelines, group);
  Partition stages(places.size());
  for (const RankSet& group : collective_groups) {
    std::set<std::uint32_t> spanned;
    for (const int rank : group) spanned.insert(pipelines.set_of(places[rank]));
    if (spanned.size() == group.size()) join(stages, group);
  }

  std::vector<RankSet> found(places.size());
  for (const int rank : ranks) found[stages.set_of(places[rank])].push_back(rank);
  std::erase(found, RankSet());
  for (RankSet& stage : found) std::ranges::sort(stage);
  std::ranges::sort(found);
  return found;
}

}  // namespace tracemill::model
