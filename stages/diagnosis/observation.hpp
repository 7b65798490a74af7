#pragma once

#include "stages/diagnosis/clocks.hpp"
#include "stages/diagnosis/layout.hpp"
#include "stages/diagnosis/schedule.hpp"

namespace tracemill::diagnosis {

/// What happened in a job, before anything is blamed. Each member follows from those above it.
struct Observation {
  explicit Observation(std::span<const RankInput> inputs)
      : job(inputs),
        layout(infer_layout(job)),
        matching(match_by_order(job)),
        clocks(estimate_clocks(job, matching.meetings)) {
    match_by_time(job, clocks.offsets, matching.meetings);
    waits = find_waits(job, matching.meetings, clocks.offsets);
    schedule = build_schedule(job, waits);
  }

  JobModel job;
  Layout layout;
  Matching matching;
  Clocks clocks;
  Waits waits;
  Schedule schedule;
};

}  // namespace tracemill::diagnosis
