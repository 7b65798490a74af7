// The commands that run a pipeline. Each returns the exit status.
#pragma once

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

int run_command(const Words& words);
int merge_command(const Words& words);

}  // namespace tracemill::cli
