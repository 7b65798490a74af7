#pragma once

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

/// Queues the shards of a run, and their merge, on Slurm. Returns the exit status.
int submit_command(const Words& words);

}  // namespace tracemill::cli
