#include "stages/digest/step_placement.hpp"

#include <algorithm>

namespace tracemill::digest {
namespace {

Nanoseconds length_of(const PlacedStep& step) {
  const StepTime* time = step.breakdown;
  return time == nullptr ? 0 : time->computing + time->not_overlapped + time->free;
}

/// From the first thing that the device did to the last.
std::optional<Interval> active_span(const StepEvidence& evidence) {
  std::optional<Interval> span;
  for (const Intervals* times :
       {&evidence.computing, &evidence.communicating, &evidence.device_fetches}) {
    for (const Interval time : *times) {
      span =
          span ? Interval{std::min(span->start, time.start), std::max(span->end, time.end)} : time;
    }
  }
  return span;
}

/// Steps are listed by their breakdowns. Failing those they need kernels to work breakdowns out
/// from, and are listed by their markers or by the kernels themselves.
std::vector<PlacedStep> list_steps(const StepEvidence& evidence, bool marked) {
  std::map<std::int64_t, const StepTime*> breakdowns;
  for (const StepTime& time : evidence.breakdowns) breakdowns.try_emplace(time.step, &time);
  if (breakdowns.empty() && !evidence.computing.empty()) {
    for (const StepWindow& window : evidence.windows) {
      if (window.marked && window.selected) breakdowns[window.step];
    }
    if (!marked) {
      for (const auto& [number, span] : evidence.stated_spans) breakdowns[number];
      if (breakdowns.empty()) breakdowns[0];
    }
  }
  std::vector<PlacedStep> steps;
  steps.reserve(breakdowns.size());
  for (const auto& [number, time] : breakdowns) steps.push_back({number, {}, {}, time});
  return steps;
}

void place_by_markers(const StepEvidence& evidence, std::vector<PlacedStep>& steps) {
  for (PlacedStep& step : steps) {
    const auto found =
        std::ranges::lower_bound(evidence.windows, step.number, {}, &StepWindow::step);
    if (found == evidence.windows.end() || found->step != step.number) continue;
    step.window = {found->start, std::max(found->start, found->end)};
    step.marker = {found->marker_start, found->marker_end};
  }
}

/// Each step ends with the last thing stated to be in it or, if nothing is, after its own length.
void place_by_activity(const StepEvidence& evidence, Interval active,
                       std::vector<PlacedStep>& steps) {
  const auto stated = [&](const PlacedStep& step) -> std::optional<Interval> {
    const auto found = evidence.stated_spans.find(step.number);
    if (found != evidence.stated_spans.end()) return found->second;
    return steps.size() == 1 ? std::optional(active) : std::nullopt;
  };
  const PlacedStep& first = steps.front();
  Nanoseconds reached = stated(first).value_or(active).start;
  // Operators may be all that states a step, and it began some time before the first of those.
  const bool is_whole_capture = steps.size() == 1 && first.number == 0;
  if (stated(first)) {
    const Nanoseconds by_length = stated(first)->end - length_of(first);
    reached = std::min(reached, evidence.computing.empty() ? by_length
                                : is_whole_capture         ? active.start
                                                           : std::max(by_length, active.start));
  }
  Nanoseconds start = reached;
  if (first.breakdown != nullptr && first.number != 0) {
    start -= std::max<Nanoseconds>(first.breakdown->preparing.value_or(0), 0);
  }
  for (PlacedStep& step : steps) {
    reached = std::max(reached, stated(step) ? stated(step)->end : reached + length_of(step));
    if (&step == &steps.back()) {
      reached = std::max(
          reached, is_whole_capture ? active.end : std::min(active.end, start + length_of(step)));
    }
    step.window = step.marker = {std::exchange(start, reached), reached};
  }
}

}  // namespace

std::vector<PlacedStep> place_steps(const StepEvidence& evidence) {
  const bool marked = std::ranges::any_of(evidence.windows, &StepWindow::marked);
  std::vector<PlacedStep> steps = list_steps(evidence, marked);
  if (marked) {
    place_by_markers(evidence, steps);
  } else if (const std::optional<Interval> active = active_span(evidence);
             active && !steps.empty()) {
    place_by_activity(evidence, *active, steps);
  }
  return steps;
}

std::vector<PlacedStep> place_inferred_steps(const StepEvidence& evidence, const Intervals& busy) {
  // Communication that nothing places in time would pass for idling.
  const bool lacks_operators = evidence.communicating.empty() &&
                               std::ranges::any_of(evidence.breakdowns, [](const StepTime& time) {
                                 return time.not_overlapped > 0;
                               });
  if (evidence.computing.empty() || lacks_operators) return {};
  std::vector<PlacedStep> steps;
  for (const InferredStep& step : evidence.inferred) {
    const Interval window{step.start, step.end};
    if (coverage(busy, window).total > 0) steps.push_back({step.step, window, window});
  }
  return steps;
}

}  // namespace tracemill::digest
