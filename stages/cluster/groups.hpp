// The job's communication groups, put together from what each rank says of its own, and
// what else the writers of the cluster files share.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "stages/cluster/records.hpp"
#include "stages/model/groups.hpp"
#include "tracemill/context.hpp"

namespace tracemill::cluster {

using model::RankSet;

struct Group {
  // The ranks seen using it.
  RankSet ranks;
  RankSet collective_ranks;
  RankSet point_to_point_ranks;

  // From parallel_group_info; empty if no rank's lists the group.
  std::string id;
  std::string name;
  RankSet declared_ranks;

  model::Seating seating;

  /// The declared ranks or, failing those, the ones seen using it for that class.
  const RankSet& members(bool point_to_point) const;
};

class Groups {
 public:
  void add(const Batch<GroupMember>& members);
  /// Counts `rank` among those seen using the group. The result lives as long as this object.
  const Group& seen(Symbol hash, int rank);

  /// Once all ranks have been seen.
  void fill_in_seats();

  /// By hash.
  const std::map<std::string, Group, std::less<>>& all() const { return groups_; }

 private:
  Group& find(Symbol hash);

  std::map<std::string, Group, std::less<>> groups_;
};

inline std::string output_path(const char* name) {
  return std::string("cluster_analysis_output/") + name;
}

/// The cluster files are written for two or more ranks.
inline bool is_cluster(const Context& context) {
  return std::ranges::count(context.job().captures(), true, &CaptureOutcome::in_job) > 1;
}

/// "(0, 1)", "(2,)"
std::string as_tuple(const RankSet& ranks);

}  // namespace tracemill::cluster
