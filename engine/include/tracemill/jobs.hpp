// What a job-scope stage can learn about its job, and about the other jobs of the run.
//
// A job-scope stage runs once for each job, and sees only that job's captures. The files that it
// creates go to the job's folder. The main job runs last, and its files are then copied to OUT
// itself, so a page that links to other jobs must expect to lie in either place.
#pragma once

#include <span>
#include <string>

#include "tracemill/context.hpp"

namespace tracemill {

struct JobInfo {
  /// Unique in the run: "actor_update", "window-2". A run's only job is named "job".
  std::string name;
  /// What it does, in words that stay the same from run to run; its windows and reruns share it.
  /// Empty where nothing tells it from the others, as for a run's only job.
  std::string role;
  /// Relative to Job::output_folder, which is OUT: "jobs/<name>", or "." for a run's only job.
  std::string folder;
  /// It gives the top-level results, as the newest job that has all its ranks.
  bool is_main = false;
  /// The same choice among the jobs of its role. The main job leads its role.
  bool leads_role = false;
  /// The JSON that it summarised as "assessment". Empty if none, or if its turn is yet to come.
  std::string assessment;
};

/// Every job of the run, oldest first.
std::span<const JobInfo> all_jobs(const Job& job);
/// One of `all_jobs`.
const JobInfo& this_job(const Job& job);

/// The job's ranks that --ranks left out, whether captured or only known to exist. Sorted.
std::span<const int> ranks_left_out(const Job& job);

}  // namespace tracemill
