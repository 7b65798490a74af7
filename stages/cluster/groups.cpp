#include "stages/cluster/groups.hpp"

#include <algorithm>

#include "tracemill/capture.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cluster {
namespace {

void insert(RankSet& ranks, int rank) {
  const auto place = std::ranges::lower_bound(ranks, rank);
  if (place == ranks.end() || *place != rank) ranks.insert(place, rank);
}

}  // namespace

const RankSet& Group::members(bool point_to_point) const {
  if (!declared_ranks.empty()) return declared_ranks;
  return point_to_point ? point_to_point_ranks : collective_ranks;
}

void Groups::add(const Batch<GroupMember>& members) {
  const int rank = members.origin()->rank;
  for (const GroupMember& member : members) {
    Group& group = find(member.group);
    insert(group.ranks, rank);
    insert(member.point_to_point ? group.point_to_point_ranks : group.collective_ranks, rank);
    if (member.position) group.seating.seat(rank, *member.position);
    if (!group.id.empty()) continue;
    group.id = member.id.view();
    group.name = member.name.view();
    for (const std::string_view text : split(member.declared_ranks.view(), ',')) {
      if (const auto declared = parse_integer(text)) insert(group.declared_ranks, *declared);
    }
  }
}

const Group& Groups::seen(Symbol hash, int rank) {
  Group& group = find(hash);
  insert(group.ranks, rank);
  return group;
}

void Groups::fill_in_seats() {
  for (auto& [hash, group] : groups_) {
    group.seating.fill_in(group.declared_ranks.empty() ? group.ranks : group.declared_ranks);
  }
}

Group& Groups::find(Symbol hash) {
  const auto found = groups_.find(hash.view());
  return found != groups_.end() ? found->second : groups_[std::string(hash.view())];
}

std::string as_tuple(const RankSet& ranks) {
  std::string text = "(";
  for (const int rank : ranks) {
    if (text.size() > 1) text += ", ";
    append_integer(text, rank);
  }
  return text + (ranks.size() == 1 ? ",)" : ")");
}

}  // namespace tracemill::cluster
