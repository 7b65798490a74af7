// What each operation had to wait for, and an order that respects it all.
#pragma once

#include <vector>

#include "stages/diagnosis/observation/observation.hpp"

namespace tracemill::diagnosis {

struct Needs {
  Index previous = none;     // the operation before it on its stream
  bool all_members = false;  // of each of its meetings

  /// An operation that was queued behind `previous` had been issued some time before it started:
  /// this far through the work that leads up to this checkpoint. `none` for any other.
  Index issue_checkpoint = none;
  float issue_share = 0;
};

/// Consecutive checkpoints of one rank.
struct Run {
  Index rank = 0;
  Index first = 0;
  Index end = 0;
};

struct Dependencies {
  PagedVector<Needs> needs;  // for each operation
  PagedVector<Run> order;    // every checkpoint, after all that it depends on
  /// How many checkpoints at most lie from an `issue_checkpoint` to its operation's start.
  Index longest_queueing = 1;
};

Dependencies find_dependencies(const Observation& seen);

}  // namespace tracemill::diagnosis
