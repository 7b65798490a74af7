#include "tracemill/ascend/intervals.hpp"

#include <algorithm>

namespace tracemill {

Intervals merged(Intervals intervals) {
  if (!std::ranges::is_sorted(intervals)) std::ranges::sort(intervals);
  std::size_t kept = 0;
  for (const Interval interval : intervals) {
    if (interval.length() <= 0) continue;
    if (kept > 0 && interval.start <= intervals[kept - 1].end) {
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, interval.end);
    } else {
      intervals[kept++] = interval;
    }
  }
  intervals.resize(kept);
  return intervals;
}

Intervals without(const Intervals& kept, const Intervals& removed) {
  Intervals rest;
  for (Interval left : kept) {
    for (auto hole = first_ending_after(removed, left.start);
         hole != removed.end() && hole->start < left.end; ++hole) {
      if (hole->start > left.start) rest.push_back({left.start, hole->start});
      left.start = hole->end;
    }
    if (left.length() > 0) rest.push_back(left);
  }
  return rest;
}

Coverage coverage(const Intervals& intervals, Interval window) {
  Coverage covered;
  Nanoseconds reached = window.start;
  for (auto next = first_ending_after(intervals, window.start);
       next != intervals.end() && next->start < window.end; ++next) {
    const Nanoseconds start = std::max(next->start, window.start);
    covered.longest_gap = std::max(covered.longest_gap, start - reached);
    reached = std::min(next->end, window.end);
    covered.total += reached - start;
  }
  covered.tail = window.end - reached;
  covered.longest_gap = std::max(covered.longest_gap, covered.tail);
  return covered;
}

}  // namespace tracemill
