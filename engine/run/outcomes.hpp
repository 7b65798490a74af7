// From what the phases left to the statuses of ranks and of the run, a clean OUT and summary.json.
#pragma once

#include "engine/run/capture_phase.hpp"
#include "engine/run/job_state.hpp"
#include "engine/store/shard_plan.hpp"

namespace tracemill::engine {

/// In rank order, the missing ranks among the captures.
std::vector<CaptureOutcome> outcomes_of(std::span<const CaptureRun> captures,
                                        std::span<const int> missing_ranks);

/// Adds those that are not there yet, and degrades the outcome if they include damage.
void add_problems(CaptureOutcome& outcome, std::span<const Problem> problems);

/// For a merge: marks the captures that their shards did not finish, and names those shards.
std::vector<Problem> mark_unfinished(std::span<const CaptureRun> captures, const ShardPlan& plan,
                                     std::span<CaptureOutcome> outcomes);

RunStatus status_of(std::span<const CaptureOutcome> outcomes, std::span<const Problem> job_problems,
                    bool wrote_anything);

/// Removes what earlier runs wrote and this one did not, among the stages and captures that it ran.
void remove_stale_files(OutputFolder& out, std::span<const Node> nodes,
                        std::span<const CaptureRun> captures, bool later_phases_ran);

/// The text of summary.json. It holds no timings, so that equal runs give equal bytes.
std::string summary_json(const Pipeline& pipeline, const RunSettings& settings, RunStatus status,
                         const JobState& job);

}  // namespace tracemill::engine
