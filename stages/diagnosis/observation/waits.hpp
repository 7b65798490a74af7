// Splits each communication operator into waiting for the last member and transfer.
#pragma once

#include <vector>

#include "stages/diagnosis/observation/census.hpp"
#include "stages/diagnosis/observation/clocks.hpp"

namespace tracemill::diagnosis {

struct Waits {
  /// For each meeting, the operation that started last.
  PagedVector<Index> last_arrival;
  /// For each operation, the time from its start to the last arrival that was seen.
  PagedVector<Nanoseconds> waited;
  /// For each operation, the time after that in which nothing moved either: it waited for a member
  /// that was not captured or, in a group that has all its members, for something unknown.
  /// Empty if no operation has any.
  PagedVector<Nanoseconds> stalled;
  /// For each operation, whether it could not end before every member had arrived.
  std::vector<bool> needs_all;

  Nanoseconds stall_of(Index operation) const { return stalled.empty() ? 0 : stalled[operation]; }
  Nanoseconds before_transfer(Index operation) const {
    return waited[operation] + stall_of(operation);
  }
};

Waits find_waits(const JobModel& job, const Layout& layout, const Census& census,
                 const Meetings& meetings, const Clocks& clocks);

}  // namespace tracemill::diagnosis
