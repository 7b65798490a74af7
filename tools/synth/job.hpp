#pragma once

#include <optional>
#include <vector>

#include "tools/synth/faults.hpp"
#include "tools/synth/noise.hpp"
#include "tools/synth/program.hpp"
#include "tools/synth/step.hpp"
#include "tools/synth/workload.hpp"

namespace tracemill::synth {

// The host stops before it launches an operation.
struct Pause {
  std::size_t before;  // The operation's position in the program.
  Nanoseconds duration;
  Hindrance hindrance;
};

// A job's programs and how long each thing in them takes, with noise and faults. When things
// happen is the simulation's business.
class Job {
 public:
  Job(const Options& options, const Layout& layout, std::vector<Fault> faults);
  // Its programs and workload point into it.
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const Options& options() const { return options_; }
  const Layout& layout() const { return layout_; }
  const Noise& noise() const { return noise_; }
  const std::vector<Fault>& faults() const { return faults_; }
  const Workload& workload() const { return workload_; }

  Nanoseconds clock_offset(int rank) const;
  // The share by which the rank's clock runs faster than rank 0's.
  double clock_drift(int rank) const;
  bool starved(int rank) const;

  // `step` counts from 0.
  bool decodes(int step) const;
  const Program& program(int rank, int step) const;
  Nanoseconds fetch_time(int rank, int step) const;
  std::optional<Pause> pause(const Fault& fault, int rank, int step) const;
  // Those of all faults, and the planted gaps.
  std::vector<Pause> pauses(int rank, int step) const;
  double throttling(int rank, int step) const;
  Nanoseconds launch_time(int rank, int step, const Operation& operation) const;
  Nanoseconds kernel_time(int rank, int step, const Execution& execution) const;
  std::vector<Transfer> transfers(int rank, const Operation& operation, const Seat& seat) const;

 private:
  Nanoseconds delay(FaultKind kind, int rank) const;

  const Options& options_;
  const Layout& layout_;
  std::vector<Fault> faults_;
  Noise noise_;
  Model model_;
  Model decode_model_;
  Workload workload_;
  std::vector<Program> programs_;  // By stage.
  Program decode_program_;
};

}  // namespace tracemill::synth
