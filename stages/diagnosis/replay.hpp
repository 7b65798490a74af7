// Runs the job's dependencies again with other durations, to learn what a fix would save.
#pragma once

#include <vector>

#include "stages/diagnosis/observation.hpp"

namespace tracemill::diagnosis {

/// The durations that a fix can change, in nanoseconds.
struct Scenario {
  std::vector<float> compute;   // for each checkpoint
  std::vector<float> idle;      // for each checkpoint
  std::vector<float> transfer;  // for each operation

  static Scenario as_observed(const Observation& seen);
};

/// An operation starts when its rank reaches it and the one before it on its stream has ended. It
/// ends a transfer after the last member starts. A rank goes on at once unless it was blocked.
class Replay {
 public:
  /// Finds an order in which everything follows what it depends on, so that a replay is one pass.
  explicit Replay(const Observation& seen);

  /// The mean step time, plus a constant: only differences between scenarios have a meaning.
  double step_time_ns(const Scenario& scenario) const;

 private:
  struct Dependencies {
    Index previous = none;  // the operation before it on its stream
    Index meeting = none;
    bool needs_all = false;
    /// It was queued behind `previous`, so its rank had reached it at some unknown earlier time.
    /// It then waited, so the members that came later say when it can start.
    bool queued = false;
  };
  /// Consecutive checkpoints of one rank.
  struct Run {
    Index rank;
    Index first;
    Index end;
  };

  void find_dependencies(const Rank& rank);
  void find_order();

  const Observation& seen_;
  std::vector<Dependencies> dependencies_;  // for each operation
  std::vector<Run> order_;
};

}  // namespace tracemill::diagnosis
