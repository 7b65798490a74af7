// Finds which operators of different ranks are one and the same collective.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "stages/diagnosis/observation/job_model.hpp"

namespace tracemill::diagnosis {

/// A meeting is a collective, or a send with its receive: two or more operations, each of another
/// rank. An operation is in one at most, except a batch of sends and receives, which may be in
/// one with each of its two neighbours.
class Meetings {
 public:
  explicit Meetings(const JobModel& job) : meetings_of_(job.operations.size(), {none, none}) {
    operations_.reserve(job.operations.size());
  }

  /// Ignores an operation that met nobody.
  void add(std::span<const Index> operations);

  Index size() const { return ends_.size(); }
  std::span<const Index> operations(Index meeting) const;
  /// The first; `none` if it met nobody.
  Index meeting_of(Index operation) const { return meetings_of_[operation][0]; }
  std::span<const Index> meetings_of(Index operation) const {
    const std::array<Index, 2>& meetings = meetings_of_[operation];
    return {meetings.data(), meetings[0] == none ? 0U : meetings[1] == none ? 1U : 2U};
  }

 private:
  PagedVector<Index> operations_;
  PagedVector<Index> ends_;
  PagedVector<std::array<Index, 2>> meetings_of_;
};

struct Matching {
  Meetings meetings;
  /// Ranks whose sequence numbers in some group are out of line with the other members'.
  std::vector<Index> shifted_ranks;
};

/// Whether many of the rank's operators met nobody, as when the other end of its sends is missing.
bool lacks_partners(const JobModel& job, const Meetings& meetings, const Rank& rank);

/// Needs no common clock.
Matching match_by_order(const JobModel& job);

/// One rank's operations in one group, by start.
using Lane = std::vector<Index>;

/// For each group, a lane for each member.
std::vector<std::vector<Lane>> lanes_by_group(const JobModel& job);
/// Whether they could be the two ends of one transfer.
bool are_two_ends(const JobModel& job, Index a, Index b);

}  // namespace tracemill::diagnosis
