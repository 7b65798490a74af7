#pragma once

#include <string>

#include "tools/synth/job.hpp"

namespace tracemill::synth {

// Describes the job, and prices each fault by simulating the job again without it.
void write_truth(const std::string& path, const Job& job, double step_time_ms);

}  // namespace tracemill::synth
