// The commands that look at a pipeline without running it.
#pragma once

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

int validate_command(const Words& words);
int graph_command(const Words& words);

}  // namespace tracemill::cli
