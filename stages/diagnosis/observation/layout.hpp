// Infers pipeline stages and peers from who communicates with whom.
#pragma once

#include <vector>

#include "stages/diagnosis/observation/job_model.hpp"

namespace tracemill::diagnosis {

using RankSet = std::vector<Index>;  // rising

struct Layout {
  /// Each list holds every rank once, and is ordered by lowest rank.
  std::vector<RankSet> stages;
  std::vector<RankSet> peer_sets;

  /// Ranks of a pipelined job whose stage is unknown. They are compared with no others.
  RankSet unplaced;

  std::vector<Index> peer_set_of;  // for each rank
  /// For each rank, the lowest of those that sends and receives join it to.
  std::vector<Index> pipeline_of;
  /// For each operation, its place in the program that peers all run in every step: their n-th
  /// operations of one type, in like groups, share a slot. `none` outside the steps.
  PagedVector<Index> slot_of;
  bool is_pipelined = false;
};

Layout infer_layout(const JobModel& job);

}  // namespace tracemill::diagnosis
