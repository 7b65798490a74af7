#pragma once

#include <algorithm>
#include <vector>

#include "tracemill/ascend/timeline.hpp"

namespace tracemill::timeline {

/// The time that the selected steps cover, each from its marker's start to its window's end.
class ChosenTimes {
 public:
  /// Steps must come in order.
  void add(const StepWindow& step) {
    if (!step.selected) {
      is_limited_ = true;
      return;
    }
    Range range{std::min(step.marker_start, step.start), step.end};
    for (; !ranges_.empty() && ranges_.back().end >= range.start; ranges_.pop_back()) {
      range = {std::min(range.start, ranges_.back().start),
               std::max(range.end, ranges_.back().end)};
    }
    ranges_.push_back(range);
  }

  bool holds(Nanoseconds time) const { return overlaps(time, time); }

  bool keeps(const Event& event) const {
    return event.phase == phase::metadata || overlaps(event.start, event.end());
  }

 private:
  struct Range {
    Nanoseconds start;
    Nanoseconds end;
  };

  bool overlaps(Nanoseconds start, Nanoseconds end) const {
    if (!is_limited_) return true;
    const auto range = std::ranges::upper_bound(ranges_, start, {}, &Range::end);
    return range != ranges_.end() && (range->start <= start || range->start < end);
  }

  bool is_limited_ = false;
  std::vector<Range> ranges_;
};

}  // namespace tracemill::timeline
