// Sets of time, as lists of half-open intervals.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "tracemill/value.hpp"

namespace tracemill {

struct Interval {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds length() const { return end - start; }
  auto operator<=>(const Interval&) const = default;
};

/// Sorted, disjoint and not empty, once it has been through `merged`.
using Intervals = std::vector<Interval>;

// Finding a time. `Ordered` is a range of anything with a `start` and an `end`, such as Intervals
// or StepWindows, disjoint and in order.

template <class Ordered>
auto first_ending_after(const Ordered& intervals, Nanoseconds time) {
  return std::ranges::partition_point(intervals,
                                      [time](const auto& one) { return one.end <= time; });
}

template <class Ordered>
std::optional<std::size_t> index_holding(const Ordered& intervals, Nanoseconds time) {
  const auto found = first_ending_after(intervals, time);
  if (found == intervals.end() || time < found->start) return std::nullopt;
  return static_cast<std::size_t>(found - intervals.begin());
}

/// Whether any of them shares time with `other`, or holds it if it has no length.
template <class Ordered>
bool touches(const Ordered& intervals, Interval other) {
  const auto found = first_ending_after(intervals, other.start);
  return found != intervals.end() && (found->start <= other.start || found->start < other.end);
}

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

}  // namespace tracemill
