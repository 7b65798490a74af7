// The job's communication groups, put together from what each rank says of its own.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "stages/cluster/pipeline_stages.hpp"
#include "stages/cluster/records.hpp"

namespace tracemill::cluster {

struct Group {
  // The ranks seen using it.
  RankSet ranks;
  RankSet collective_ranks;
  RankSet point_to_point_ranks;

  // From parallel_group_info; empty if no rank's lists the group.
  std::string id;
  std::string name;
  RankSet declared_ranks;

  std::map<int, std::uint32_t> position_of_rank;
  std::map<std::uint32_t, int> rank_at_position;

  /// The declared ranks or, failing those, the ones seen using it for that class.
  const RankSet& members(bool point_to_point) const;
  /// Who is number `position` of the group in a link that `reporter` reports, if that is known.
  std::optional<int> rank_at(std::uint32_t position, int reporter) const;
};

class Groups {
 public:
  void add(const Batch<GroupMember>& members);
  /// Counts `rank` among those seen using the group. The result lives as long as this object.
  const Group& seen(Symbol hash, int rank);

  /// By hash.
  const std::map<std::string, Group, std::less<>>& all() const { return groups_; }

 private:
  Group& find(Symbol hash);

  std::map<std::string, Group, std::less<>> groups_;
};

/// "(0, 1)", "(2,)"
std::string as_tuple(const RankSet& ranks);

}  // namespace tracemill::cluster
