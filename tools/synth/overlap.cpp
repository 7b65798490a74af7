#include "tools/synth/overlap.hpp"

#include <algorithm>

namespace tracemill::synth {
namespace {

Intervals unite(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::start);
  Intervals united;
  for (const Interval& interval : intervals) {
    if (!united.empty() && interval.start <= united.back().end) {
      united.back().end = std::max(united.back().end, interval.end);
    } else {
      united.push_back(interval);
    }
  }
  return united;
}

Intervals subtract(const Intervals& whole, const Intervals& holes) {
  Intervals rest;
  auto first_hole = holes.begin();
  for (auto [start, end] : whole) {
    while (first_hole != holes.end() && first_hole->end <= start) ++first_hole;
    for (auto hole = first_hole; hole != holes.end() && hole->start < end; ++hole) {
      if (start < hole->start) rest.push_back({start, hole->start});
      start = hole->end;
    }
    if (start < end) rest.push_back({start, end});
  }
  return rest;
}

}  // namespace

Overlap::Overlap(const Step& step) {
  std::vector<Interval> collectives;
  for (const Execution& execution : step.executions) {
    if (execution.is_kernel()) computing.push_back(execution.device);
    if (execution.is_communication()) collectives.push_back(execution.exchange);
  }
  computing = unite(std::move(computing));
  communication = unite(std::move(collectives));
  exposed = subtract(communication, computing);
  free = subtract(subtract({step.window}, computing), communication);
}

Nanoseconds total_duration(const Intervals& intervals) {
  Nanoseconds total = 0;
  for (const Interval& interval : intervals) total += interval.duration();
  return total;
}

}  // namespace tracemill::synth
