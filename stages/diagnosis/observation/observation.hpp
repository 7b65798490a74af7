#pragma once

#include "stages/diagnosis/observation/links.hpp"
#include "stages/diagnosis/observation/schedule.hpp"

namespace tracemill::diagnosis {

/// What happened in a job, before anything is blamed. Each member follows from those above it.
struct Observation {
  Observation(std::span<const RankInput> inputs, const Declarations& declared)
      : job(inputs),
        layout(infer_layout(job)),
        census(take_census(job, layout, declared)),
        links(measure_links(job)),
        matching(match_by_order(job)),
        clocks(estimate_clocks(job, matching.meetings)) {
    match_by_time(job, clocks, matching.meetings);
    waits = find_waits(job, layout, census, matching.meetings, clocks);
    schedule = build_schedule(job, waits);
    find_host_barriers(job, layout, clocks, schedule);
  }

  JobModel job;
  Layout layout;
  Census census;
  Links links;
  Matching matching;
  Clocks clocks;
  Waits waits;
  Schedule schedule;

  Nanoseconds transfer_of(Index operation) const {
    const Operation& times = job.operations[operation];
    return times.end - times.start - waits.before_transfer(operation);
  }
};

/// A rank that has no step markers, or never advanced its step, takes the steps of a rank that has
/// them. Returns such ranks with their digests cut anew.
std::vector<std::pair<Index, digest::Digest>> borrow_steps(const JobModel& job,
                                                           const Clocks& clocks);

}  // namespace tracemill::diagnosis
