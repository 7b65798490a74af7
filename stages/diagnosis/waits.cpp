#include "stages/diagnosis/waits.hpp"

#include <algorithm>

namespace tracemill::diagnosis {
namespace {

/// Errors in the clock offsets can make a brief collective seem to end before its last arrival.
constexpr Nanoseconds clock_error = 200'000;

}  // namespace

Waits find_waits(const JobModel& job, const Meetings& meetings,
                 std::span<const Nanoseconds> clock_offsets) {
  const auto common_start = [&](Index index) {
    return job.operations[index].start - clock_offsets[job.operations[index].rank];
  };
  Waits waits{.waited = std::vector<Nanoseconds>(job.operations.size()),
              .needs_all = std::vector<bool>(job.operations.size())};
  for (Index meeting = 0; meeting < meetings.size(); ++meeting) {
    const Index last = std::ranges::max(meetings.operations(meeting), {}, common_start);
    waits.last_arrival.push_back(last);
    for (const Index index : meetings.operations(meeting)) {
      const Nanoseconds until_last = common_start(last) - common_start(index);
      const Nanoseconds duration = job.operations[index].end - job.operations[index].start;
      // A buffered send, or the root of a broadcast, leaves without the others.
      if (until_last > duration + clock_error) continue;
      waits.waited[index] = std::min(until_last, duration);
      waits.needs_all[index] = true;
    }
  }
  return waits;
}

}  // namespace tracemill::diagnosis
