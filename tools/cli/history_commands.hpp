// The commands that judge a run against earlier ones. Each returns the exit status.
#pragma once

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

int nightly_command(const Words& words);
int compare_command(const Words& words);

/// The flag --threshold, which both take.
void declare_threshold(Arguments& arguments);
double threshold_pct(const Arguments& arguments);

}  // namespace tracemill::cli
