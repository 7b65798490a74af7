#pragma once

#include "tools/synth/job.hpp"
#include "tools/synth/step.hpp"

namespace tracemill::synth {

// A step as a profiler records it: by a clock that drifts, and with operators that seem to end
// after the next has begun. Neither changes what happened.
Step as_measured(const Job& job, int rank, Step step);

}  // namespace tracemill::synth
