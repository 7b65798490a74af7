#pragma once

#include <functional>
#include <vector>

#include "tools/synth/rank_runner.hpp"

namespace tracemill::synth {

// Runs all ranks together, keeping only when each collective began to transfer and for how long.
// That is all that ranks learn from each other, so each can then be replayed alone, a step at a
// time, and a job of any size is written in little memory.
class Simulation {
 public:
  explicit Simulation(const Job& job);

  // The mean over steps and ranks.
  double step_time_ms() const { return step_time_ms_; }

  void replay(int rank, const std::function<void(const Step&)>& visit) const;

 private:
  void run_step(std::vector<RankRunner>& runners);
  const Meeting& arrive(int rank, const Execution& collective, const Seat& seat);
  Meeting outcome(const Execution& collective) const;
  std::vector<Transfer> transfers(int rank, const Execution& collective) const;

  const Job& job_;
  std::vector<std::vector<Meeting>> meetings_;  // By group and sequence number.
  double step_time_ms_ = 0;
};

}  // namespace tracemill::synth
