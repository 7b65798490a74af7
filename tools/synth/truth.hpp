#pragma once

#include <string>

#include "tools/synth/simulation.hpp"

namespace tracemill::synth {

// Describes the job, and prices each fault and opportunity by simulating the job again without it.
void write_truth(const std::string& path, const Job& job, const Simulation& simulation);

}  // namespace tracemill::synth
