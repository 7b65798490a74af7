// A capture's idle time, summed by what the host was doing.
#pragma once

#include <vector>

#include "proto/digest.pb.h"
#include "stages/digest/step_summary.hpp"
#include "tracemill/ascend/idle.hpp"

namespace tracemill::digest {

/// `digest` must have its steps. Its host gaps then add up to their idle time, or are empty.
void write_host_gaps(const std::vector<IdleStretch>& stretches, const StepEvidence& evidence,
                     Digest& digest);

}  // namespace tracemill::digest
