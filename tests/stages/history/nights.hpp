// Made-up nights for the tests of comparisons and of the store.
#pragma once

#include <string>
#include <vector>

#include "stages/history/run_profile.hpp"

namespace tracemill::history::test {

/// A complete run of four ranks. Each step idles for 10 ms and computes for the rest.
inline Night night(std::string label, const std::vector<double>& step_times_ms) {
  Night made{std::move(label)};
  made.profile.set_format(run_profile_format);
  made.profile.set_outcome(COMPLETE);
  made.profile.set_rank_count(4);
  for (const double time : step_times_ms) {
    Step& step = *made.profile.add_steps();
    step.set_number(made.profile.steps_size());
    step.set_compute_ms(time - 10);
    step.set_idle_ms(10);
  }
  return made;
}

inline Night steady_night(std::string label, double step_time_ms) {
  return night(std::move(label), {step_time_ms, step_time_ms, step_time_ms});
}

}  // namespace tracemill::history::test
