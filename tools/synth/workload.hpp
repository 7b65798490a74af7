#pragma once

#include <vector>

#include "tools/synth/faults.hpp"
#include "tools/synth/noise.hpp"
#include "tools/synth/program.hpp"

namespace tracemill::synth {

// What one call of a kernel is given.
struct Work {
  std::int64_t tokens = 0;
  double factor = 1;  // Over its work for sequences of the usual length.
};

// How sequences, experts' tokens and layers are dealt out to the ranks. What an evened fault would
// have added to some is shared among all, so a step's total is the same either way.
class Workload {
 public:
  Workload(const Options& options, const Layout& layout, const std::vector<Fault>& faults);

  // A stage's work over a normal stage's, of which the excess is kernels of its own.
  double stage_load(int stage) const { return stage_load(stage, false); }
  // `step` counts from 0.
  Work work(int rank, int step, const Operation& operation) const;

 private:
  // What evening a step's sequences multiplies each rank's work by.
  struct Evening {
    double linear = 1;
    double squared = 1;
  };

  double stage_load(int stage, bool with_evened) const;
  int length(int replica, int step, int microbatch, bool with_evened) const;
  Evening evening(int step) const;
  double routed_tokens(int rank, int step, const Operation& operation) const;

  const Options& options_;
  const Layout& layout_;
  const std::vector<Fault>& faults_;
  Noise noise_;
  double shared_stage_load_ = 0;
  std::vector<Evening> evenings_;  // By step; empty if nothing is evened.
};

}  // namespace tracemill::synth
