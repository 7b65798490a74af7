// What communication groups say of a job: who sits where, and who runs which part of the model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace tracemill::model {

/// Sorted, without repeats.
using RankSet = std::vector<int>;

/// Disjoint sets of the numbers below `size`, each named by its lowest.
class Partition {
 public:
  explicit Partition(std::size_t size);

  std::uint32_t set_of(std::uint32_t member);
  /// Returns whether they were apart.
  bool join(std::uint32_t a, std::uint32_t b);

 private:
  std::vector<std::uint32_t> parent_;
};

/// Turns the numbers by which one group's links name their ends into ranks.
class Seating {
 public:
  /// The rank reports a link from `position` to itself, so that is where it sits.
  void seat(int rank, std::uint32_t position);
  /// Some link has an end there, so the group is at least that large.
  void mention(std::uint32_t position);
  /// Seats the others in the order of `members`, unless what is known contradicts that order, as
  /// it does when a member is missing from the job. Call it after the two above.
  void fill_in(const RankSet& members);

  /// Who is at `position` in a link that `reporter` reports, if that is known.
  std::optional<int> rank_at(std::uint32_t position, int reporter) const;

 private:
  std::map<int, std::uint32_t> position_of_rank_;
  std::map<std::uint32_t, int> rank_at_position_;
  std::uint32_t last_position_ = 0;
};

/// A pipeline is the ranks joined by point-to-point groups. A stage is the ranks joined by
/// collective groups that hold at most one rank of each pipeline, or a rank in no such group.
///
/// Returns the stages, which together hold each of `ranks` once, by their lowest rank; or nothing
/// if no point-to-point group joins two ranks. Group members that are not in `ranks` still join
/// others, and are left out of the result.
std::vector<RankSet> pipeline_stages(std::span<const int> ranks,
                                     std::span<const RankSet> point_to_point_groups,
                                     std::span<const RankSet> collective_groups);

}  // namespace tracemill::model
