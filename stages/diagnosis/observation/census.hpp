// How large the job and its groups are, by all evidence, and who of them was not captured.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stages/diagnosis/observation/layout.hpp"

namespace tracemill::diagnosis {

/// What is said of the job outside its digests. Sizes are 0 where nothing says.
struct Declarations {
  struct Group {
    std::string name;
    std::vector<int> ranks;
  };

  int world_size = 0;
  int tensor_parallel_size = 0;
  int data_parallel_size = 0;
  int pipeline_parallel_size = 0;
  /// How many ranks discovery knows of, those that are missing or were left out included.
  int known_ranks = 0;
  std::map<std::string, Group> groups;  // by hash
};

struct GroupCensus {
  std::string role;  // tp, dp, pp, ep, or as declared; empty if unknown
  int size = 0;      // the fewest members that it can have
  bool may_lack_members = false;
  std::vector<int> absent;  // the ranks that its absent members may be, if that is known
};

struct TensorGroup {
  RankSet captured;
  std::vector<int> absent;   // rank numbers
  bool spans_hosts = false;  // so its links are slower, and its kernels no match for others'
};

struct Census {
  int job_ranks = 0;  // the fewest that the job can have
  int stages = 0;     // likewise
  bool lacks_ranks = false;
  std::vector<GroupCensus> groups;  // one for each of the job's
  /// For each rank, its tensor-parallel group as far as that is declared. Only if it lacks ranks.
  std::vector<TensorGroup> tensor_groups;
};

Census take_census(const JobModel& job, const Layout& layout, const Declarations& declared);

}  // namespace tracemill::diagnosis
