// What the console says when a run ends.
#pragma once

#include "engine/run/run.hpp"

namespace tracemill::cli {

/// On standard error: the damage by rank and, unless `damage_only`, the notes.
void print_problems(const engine::RunReport& report, bool damage_only);

/// On standard output: what was written, what the stages announced, and the status.
void print_results(const engine::RunReport& report, const engine::RunSettings& settings,
                   double seconds);

void print_stats(const engine::RunReport& report);

}  // namespace tracemill::cli
