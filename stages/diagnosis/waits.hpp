// Splits each communication operator into waiting for the last member and transfer.
#pragma once

#include <vector>

#include "stages/diagnosis/matching.hpp"

namespace tracemill::diagnosis {

/// Shorter waits are within the error of the clock offsets.
constexpr Nanoseconds least_wait = 20'000;

struct Waits {
  /// For each meeting, the operation that started last.
  std::vector<Index> last_arrival;
  /// For each operation, the time from its start to the last arrival; the rest is transfer.
  std::vector<Nanoseconds> waited;
  /// For each operation, whether it could not end before every member had arrived.
  std::vector<bool> needs_all;
};

Waits find_waits(const JobModel& job, const Meetings& meetings,
                 std::span<const Nanoseconds> clock_offsets);

}  // namespace tracemill::diagnosis
