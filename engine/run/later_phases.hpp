#pragma once

#include "engine/flow/graph.hpp"
#include "engine/run/job_state.hpp"
#include "engine/run/run.hpp"

namespace tracemill::engine {

/// Runs the job phase and any revisits, adding their problems and files to `job`.
void run_later_phases(Graph& graph, Phase last_phase, const Runtime& runtime,
                      const RunSettings& settings, JobState& job);

}  // namespace tracemill::engine
