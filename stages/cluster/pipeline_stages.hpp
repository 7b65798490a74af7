// Which ranks run the same part of the model, judged by who talks to whom.
#pragma once

#include <span>
#include <vector>

namespace tracemill::cluster {

/// Sorted, without repeats.
using RankSet = std::vector<int>;

/// A pipeline is the ranks joined by point-to-point groups. A stage is the ranks joined by
/// collective groups that hold at most one rank of each pipeline, or a rank in no such group.
///
/// Returns the stages, which together hold each of `ranks` once, by their lowest rank; or nothing
/// if no point-to-point group joins two ranks. Group members that are not in `ranks` still join
/// others, and are left out of the result.
std::vector<RankSet> pipeline_stages(std::span<const int> ranks,
                                     std::span<const RankSet> point_to_point_groups,
                                     std::span<const RankSet> collective_groups);

}  // namespace tracemill::cluster
