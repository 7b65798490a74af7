#pragma once

#include <vector>

#include "tools/synth/faults.hpp"
#include "tools/synth/noise.hpp"
#include "tools/synth/program.hpp"

namespace tracemill::synth {

// What one rank sends to one neighbour in a collective.
struct Transfer {
  int destination;
  bool rdma;
  std::int64_t bytes;
  Nanoseconds duration;
};

// A job's programs and how long each thing in them takes, with noise and faults. When things
// happen is the simulation's business.
class Job {
 public:
  Job(const Options& options, const Layout& layout, std::vector<Fault> faults);

  const Options& options() const { return options_; }
  const Layout& layout() const { return layout_; }
  const Noise& noise() const { return noise_; }
  const std::vector<Fault>& faults() const { return faults_; }
  const Program& program(int rank) const { return programs_[layout_.stage_of(rank)]; }

  Nanoseconds clock_offset(int rank) const;
  bool starved(int rank) const;

  // `step` counts from 0.
  Nanoseconds fetch_time(int rank, int step) const;
  Nanoseconds pause_time(int rank, int step) const;
  Nanoseconds launch_time(int rank, int step, const Operation& operation) const;
  Nanoseconds kernel_time(int rank, int step, const Operation& operation) const;
  std::vector<Transfer> transfers(int rank, const Operation& operation, int sequence) const;

 private:
  Nanoseconds delay(FaultKind kind, int rank) const;

  const Options& options_;
  const Layout& layout_;
  std::vector<Fault> faults_;
  Noise noise_;
  std::vector<Program> programs_;
};

}  // namespace tracemill::synth
