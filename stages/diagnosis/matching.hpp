// Finds which operators of different ranks are one and the same collective.
#pragma once

#include <span>
#include <vector>

#include "stages/diagnosis/job_model.hpp"

namespace tracemill::diagnosis {

/// A meeting is a collective, or a send with its receive: two or more operations, each of another
/// rank. An operation is in at most one.
class Meetings {
 public:
  explicit Meetings(const JobModel& job) : meeting_of_(job.operations.size(), none) {}

  /// Ignores an operation that met nobody.
  void add(std::span<const Index> operations);

  Index size() const { return ends_.size(); }
  std::span<const Index> operations(Index meeting) const;
  /// `none` if it met nobody.
  Index meeting_of(Index operation) const { return meeting_of_[operation]; }

 private:
  std::vector<Index> operations_;
  std::vector<Index> ends_;
  std::vector<Index> meeting_of_;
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

/// In a group of three or more, each rank numbers its sends and receives by itself, and no name
/// says who the other end is. Pairs those still unmatched by when they end on the common clock.
void match_by_time(const JobModel& job, std::span<const Nanoseconds> clock_offsets,
                   Meetings& meetings);

}  // namespace tracemill::diagnosis
