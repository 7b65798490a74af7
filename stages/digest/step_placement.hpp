#pragma once

#include "stages/digest/step_summary.hpp"

namespace tracemill::digest {

struct PlacedStep {
  std::int64_t number = 0;
  Interval window;  // empty if nothing places it
  Interval marker;  // when the host worked on it; the window if that is unknown
  const StepTime* breakdown = nullptr;
};

/// The steps by rising number. Without a timeline, their windows are estimated from the kernels and
/// operators, and from the lengths in step_trace_time.csv.
std::vector<PlacedStep> place_steps(const StepEvidence& evidence);

/// Those of the inferred steps in which the device was `busy`. None if their breakdowns cannot be
/// worked out.
std::vector<PlacedStep> place_inferred_steps(const StepEvidence& evidence, const Intervals& busy);

}  // namespace tracemill::digest
