// From what the phases left to the statuses of ranks and of the run, a clean OUT and summary.json.
#pragma once

#include "engine/run/capture_phase.hpp"
#include "engine/run/job_state.hpp"
#include "engine/store/shard_plan.hpp"

namespace tracemill::engine {

/// In the same order.
std::vector<CaptureOutcome> outcomes_of(std::span<const CaptureRun> captures);

/// Keeps the outcomes in rank order.
void add_missing_ranks(std::vector<CaptureOutcome>& outcomes, std::span<const int> ranks);

/// Adds those that are not there yet, and degrades the outcome if they include damage.
void add_problems(CaptureOutcome& outcome, std::span<const Problem> problems);

/// For a merge: marks the captures that their shards did not finish, and names those shards.
std::vector<Problem> mark_unfinished(std::span<const CaptureRun> captures, const ShardPlan& plan,
                                     std::span<CaptureOutcome> outcomes);

RunStatus status_of(std::span<const CaptureOutcome> outcomes, std::span<const Problem> job_problems,
                    bool wrote_anything);

/// Removes what earlier runs wrote and this one did not, among the stages and captures that it ran,
/// and in the folders of jobs that are no more. `jobs` is empty unless the later phases ran.
void remove_stale_files(OutputFolder& out, std::span<const Node> nodes,
                        std::span<const CaptureRun> captures, std::span<const JobInfo> jobs);

/// The text of summary.json. `jobs` are those that it covers, with all their ranks.
/// It holds no timings, so that equal runs give equal bytes.
std::string summary_json(const Pipeline& pipeline, const RunSettings& settings, RunStatus status,
                         const JobResults& results, std::span<const JobReport> jobs);

}  // namespace tracemill::engine
