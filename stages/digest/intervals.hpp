// Sets of time, as lists of half-open intervals.
#pragma once

#include <vector>

#include "tracemill/value.hpp"

namespace tracemill::digest {

struct Interval {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds length() const { return end - start; }
  auto operator<=>(const Interval&) const = default;
};

/// Sorted, disjoint and not empty, once it has been through `merged`.
using Intervals = std::vector<Interval>;

Intervals merged(Intervals intervals);
/// Both must be merged.
Intervals without(const Intervals& kept, const Intervals& removed);

/// How a merged set covers a window.
struct Coverage {
  Nanoseconds total = 0;
  Nanoseconds tail = 0;  // uncovered, at the window's end
  Nanoseconds longest_gap = 0;
};

Coverage coverage(const Intervals& intervals, Interval window);

}  // namespace tracemill::digest
