// Runs the job's dependencies again with other durations, to learn what a fix would save.
#pragma once

#include <vector>

#include "stages/diagnosis/dependencies.hpp"

namespace tracemill::diagnosis {

/// The durations that a fix can change, in nanoseconds.
struct Scenario {
  std::vector<float> compute;  // for each checkpoint
  std::vector<float> idle;     // for each checkpoint
  /// For each checkpoint, how far into its step the host must be; 0 where the host is no limit.
  /// At the end of a step, that is the host's whole work in it.
  std::vector<float> host_ready;
  std::vector<float> transfer;  // for each operation

  static Scenario as_observed(const Observation& seen);
};

/// An operation starts when its rank has issued it and the one before it on its stream has ended.
/// It ends a transfer after the last member starts. A rank goes on at once unless it was blocked.
///
/// Returns the mean step time plus a constant: only differences between scenarios have a meaning.
/// Takes one pass over the checkpoints.
double replay(const Observation& seen, const Dependencies& dependencies, const Scenario& scenario);

}  // namespace tracemill::diagnosis
