// Estimates how the ranks' clocks differ, from the fact that a collective's members leave together.
#pragma once

#include <vector>

#include "stages/diagnosis/matching.hpp"

namespace tracemill::diagnosis {

struct Clocks {
  /// Each rank's clock minus that of the lowest rank that it is tied to.
  std::vector<Nanoseconds> offsets;
  /// Whether that one is the job's lowest rank.
  std::vector<bool> known;
};

Clocks estimate_clocks(const JobModel& job, const Meetings& meetings);

}  // namespace tracemill::diagnosis
