// Runs the job's dependencies again with other durations, to learn what a fix would save.
#pragma once

#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

#include "stages/diagnosis/replay/dependencies.hpp"

namespace tracemill::diagnosis {

/// The durations that a fix can change, in nanoseconds.
struct Scenario {
  PagedVector<float> compute;  // for each checkpoint
  PagedVector<float> idle;     // for each checkpoint
  /// For each checkpoint, how far into its step the host must be; 0 where the host is no limit.
  /// At the end of a step, that is the host's whole work in it. Empty if no host is a limit.
  PagedVector<float> host_ready;
  PagedVector<float> transfer;  // for each operation
  PagedVector<float> stalled;   // for each operation, as in Waits

  static Scenario as_observed(const Observation& seen);
};

/// By the share that `amount` is of `total`.
void shrink(std::span<float> durations, double amount, double total);
/// Takes `amount` off the durations, the longest first.
void remove_from_longest(std::span<float> durations, double amount);

/// Means per step and rank.
struct Outcome {
  double step_time = 0;  // plus a constant: only differences between scenarios have a meaning
  double waiting = 0;
};

/// An operation starts when its rank has issued it and the one before it on its stream has ended.
/// It ends a transfer after the last member starts. A rank goes on at once unless it was blocked.
class Replayer {
 public:
  Replayer(const Observation& seen, std::uint64_t memory_budget);

  const Observation& seen() const { return seen_; }
  /// Takes one pass over the checkpoints. Thread-safe; as many run at once as the budget allows.
  Outcome operator()(const Scenario& scenario) const;

 private:
  class Turn;

  const Observation& seen_;
  Dependencies dependencies_;
  mutable std::mutex mutex_;
  mutable std::condition_variable turn_ended_;
  mutable std::uint64_t free_turns_;
};

}  // namespace tracemill::diagnosis
