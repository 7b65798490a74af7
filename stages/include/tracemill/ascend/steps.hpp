// Choosing steps. StepIndex finds the step that a time belongs to.
#pragma once

#include <string>

#include "tracemill/ascend/intervals.hpp"
#include "tracemill/ascend/step_index.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {

/// The option `steps`, which --steps sets in every stage that declares it:
///
///   .option(steps_option()).check(check_steps_option)
///
/// A stage that takes StepWindows needs none, since each says whether it is `selected`.
Option steps_option(std::string help = "The steps to keep, such as 3-5,8; by default all.");
void check_steps_option(Check& check);
NumberSet chosen_steps(const Context& context);

/// The time that the selected steps cover, each from its marker's start to its window's end.
class ChosenTimes {
 public:
  /// Steps must come in order.
  void add(const StepWindow& step);

  bool holds(Nanoseconds time) const { return !is_limited_ || touches(times_, {time, time}); }
  bool keeps(const Event& event) const {
    return !is_limited_ || event.phase == phase::metadata ||
           touches(times_, {event.start, event.end()});
  }

 private:
  bool is_limited_ = false;
  Intervals times_;
};

}  // namespace tracemill
