#pragma once

#include <string>
#include <vector>

namespace tracemill::synth {

// Runs `tracemill synth`, given the arguments after that word. Returns the exit status: 0, 1 if a
// file could not be written, or 2 for a wrong command line.
int run_command(const std::vector<std::string>& arguments);

}  // namespace tracemill::synth
