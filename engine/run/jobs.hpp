// The jobs of a run: which is the main one, a turn for each, and how they add up.
#pragma once

#include <functional>

#include "engine/run/capture_phase.hpp"
#include "engine/run/job_state.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::engine {

/// Marks the captures outside the job that will probably be the main one, so that what
/// capture-scope stages write in the name of a rank is of one job.
void supersede_other_jobs(Discovery& discovery);

/// Relative to OUT, where there are several.
std::string folder_of(const FoundJob& job);

/// Drops the other ranks, and the jobs that have none left. Returns those ranks, for each job.
std::vector<std::vector<int>> select_ranks(Discovery& discovery, const NumberSet& ranks);

class Jobs {
 public:
  /// `outcomes` are those of `captures`. `problems` are of no one job, so every job has them.
  Jobs(const Discovery& discovery, std::span<const std::vector<int>> ranks_left_out,
       std::span<const CaptureRun> captures, std::vector<CaptureOutcome> outcomes,
       const std::vector<Problem>& problems);

  /// Calls `phases` with each job in `state` in turn, until it returns false.
  void run(JobState& state, OutputFolder& out, const std::function<bool()>& phases);

  std::span<const JobInfo> infos() const { return infos_; }
  const JobResults& results(std::size_t job) const { return results_[job]; }
  std::vector<JobReport> reports() const;

  /// The main job's results, with all jobs' outcomes, problems and files, and the worst assessment.
  JobResults combined(std::span<const JobReport> reports) const;

 private:
  void choose_leaders(const Discovery& discovery);
  void copy_to_top(OutputFolder& out);

  std::vector<JobInfo> infos_;
  std::vector<JobResults> results_;
  std::size_t main_ = 0;
  std::size_t shared_problems_;
  std::vector<WrittenFile> copies_;
  std::vector<Problem> copying_problems_;
};

}  // namespace tracemill::engine
