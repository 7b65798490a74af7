// Estimates how the ranks' clocks differ, from the fact that a collective's members leave together.
#pragma once

#include <cmath>
#include <vector>

#include "stages/diagnosis/observation/matching.hpp"

namespace tracemill::diagnosis {

/// Shorter waits are within the error of the clocks.
constexpr Nanoseconds least_wait = 20'000;

/// A rank's clock against the common one, which is that of the lowest rank that it is tied to.
struct Clock {
  Nanoseconds epoch = 0;   // a time on the common clock, at the start of the capture
  Nanoseconds offset = 0;  // how far ahead this clock is then
  double drift = 0;        // and what it gains from then on, as a share of the time that passes
  Index root = 0;          // that lowest rank

  Nanoseconds common(Nanoseconds own) const {
    return own - offset - std::llround(drift * (own - offset - epoch));
  }
  Nanoseconds own(Nanoseconds common) const {
    return common + offset + std::llround(drift * (common - epoch));
  }
};

using Clocks = std::vector<Clock>;  // one for each rank

Clocks estimate_clocks(const JobModel& job, const Meetings& meetings);

/// In a group of three or more, each rank numbers its sends and receives by itself, and no name
/// says who the other end is. Pairs those still unmatched by when they end on the common clock.
void match_by_time(const JobModel& job, const Clocks& clocks, Meetings& meetings);

}  // namespace tracemill::diagnosis
