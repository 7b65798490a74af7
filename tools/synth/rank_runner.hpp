#pragma once

#include <vector>

#include "tools/synth/job.hpp"
#include "tools/synth/step.hpp"

namespace tracemill::synth {

// A collective as all its members see it.
struct Meeting {
  Nanoseconds last_arrival = 0;
  Nanoseconds transfer = 0;
  int arrivals = 0;
};

// The clocks of one rank's host and streams, moved on an operation at a time.
class RankRunner {
 public:
  RankRunner(const Job& job, int rank);

  void begin_step();
  bool has_next() const { return next_ < job_->program(rank_, step_index_).size(); }
  // A collective is returned with its start alone, and must be completed before the next call.
  Execution run_next();
  void complete(Execution& collective, const Meeting& meeting);
  // Returns the step without its executions.
  Step end_step();

 private:
  void take_pauses();
  void take_seats(Execution& execution);
  Interval spend_on_host(Nanoseconds duration);
  Nanoseconds device_idle_at() const;

  const Job* job_;
  int rank_;
  int step_index_ = -1;
  std::size_t next_ = 0;
  std::int64_t launches_ = 0;
  Step step_;

  Nanoseconds host_;
  Nanoseconds compute_stream_ = 0;
  Nanoseconds last_step_done_ = 0;
  ByRole<Nanoseconds> group_streams_{};
  ByRole<int> sequences_{};
  std::vector<Pause> pauses_;  // Of this step.
  Nanoseconds work_after_exchange_ = 0;
};

}  // namespace tracemill::synth
