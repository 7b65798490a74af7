// Splits each communication operator into waiting for the last member and transfer.
#pragma once

#include <vector>

#include "stages/diagnosis/observation/census.hpp"
#include "stages/diagnosis/observation/clocks.hpp"

namespace tracemill::diagnosis {

struct Waits {
  /// For each meeting, the operation that started last.
  std::vector<Index> last_arrival;
  /// For each operation, the time from its start to the last arrival that was seen.
  std::vector<Nanoseconds> waited;
  /// For each operation, the time after that in which nothing moved either: it waited for a member
  /// that was not captured or, in a group that has all its members, for something unknown.
  std::vector<Nanoseconds> stalled;
  /// For each operation, whether it could not end before every member had arrived.
  std::vector<bool> needs_all;

  Nanoseconds before_transfer(Index operation) const {
    return waited[operation] + stalled[operation];
  }
};

Waits find_waits(const JobModel& job, const Layout& layout, const Census& census,
                 const Meetings& meetings, const Clocks& clocks);

}  // namespace tracemill::diagnosis
