#pragma once

#include <span>
#include <vector>

#include "tracemill/ascend/timeline.hpp"

namespace tracemill {

/// Finds the step that a time belongs to, in logarithmic time. Lookups are thread-safe, and what
/// they return is valid until the next `add`.
class StepIndex {
 public:
  /// Takes a batch from a step_windows stage.
  void add(std::span<const StepWindow> steps);

  const std::vector<StepWindow>& steps() const { return steps_; }
  bool has_markers() const { return !steps_.empty() && steps_.front().marked; }
  /// Whether kernel_details.csv and the communication files are split by step.
  bool is_split() const { return has_markers() && steps_.front().splits_tables; }
  /// Whether the option `steps` leaves any step out.
  bool is_limited() const { return limited_; }
  /// Whether to keep what belongs to `step`. What belongs to none is kept unless `is_limited`.
  bool is_selected(const StepWindow* step) const {
    return step != nullptr ? step->selected : !limited_;
  }

  /// The first step whose marker holds `time`, or null.
  const StepWindow* by_marker(Nanoseconds time) const;
  /// The first step whose window holds `time`, or null.
  const StepWindow* by_window(Nanoseconds time) const;
  /// By window, else the closest window, the earlier on a tie. Null only if there are no steps.
  const StepWindow* nearest(Nanoseconds time) const;
  const StepWindow* by_number(std::int64_t step) const;

 private:
  /// A stretch of time that belongs to one step. Those of one list are disjoint and in order.
  struct Stretch {
    Nanoseconds start;
    Nanoseconds end;
    std::size_t step;
  };
  using Bound = Nanoseconds StepWindow::*;

  std::vector<Stretch> stretches(Bound start, Bound end) const;
  const StepWindow* find(const std::vector<Stretch>& stretches, Nanoseconds time) const;

  std::vector<StepWindow> steps_;
  std::vector<Stretch> markers_;
  std::vector<Stretch> windows_;
  bool limited_ = false;
};

}  // namespace tracemill
