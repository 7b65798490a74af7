#pragma once

#include "engine/run/job_state.hpp"
#include "engine/run/run.hpp"

namespace tracemill::engine {

/// The text of summary.json. It holds no timings, so that equal runs give equal bytes.
std::string summary_json(const Pipeline& pipeline, const RunSettings& settings, RunStatus status,
                         const JobState& job);

}  // namespace tracemill::engine
