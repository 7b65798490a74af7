// Made-up nights for the tests of comparisons and of the store.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "stages/history/wording.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history::test {

/// A complete run of four ranks. Each step idles for 10 ms and computes for the rest.
inline Night night(std::string label, const std::vector<double>& step_times_ms) {
  Night made{std::move(label)};
  made.profile.set_format(run_profile_format);
  made.profile.set_outcome(COMPLETE);
  made.profile.set_rank_count(4);
  static std::atomic<std::int64_t> nights_made = 0;
  made.profile.set_captured_ns(1'760'000'000'000'000'000 + ++nights_made);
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

/// Labelled n1, n2 and so on.
inline std::vector<Night> series(const std::vector<double>& times_ms) {
  std::vector<Night> nights;
  nights.reserve(times_ms.size());
  for (const double time : times_ms) {
    nights.push_back(steady_night("n" + std::to_string(nights.size() + 1), time));
  }
  return nights;
}

inline void add_operator(Night& night, const char* name, double calls, double total_ms) {
  OperatorType& type = *night.profile.add_operator_types();
  type.set_name(name);
  type.mutable_calls()->Resize(night.profile.steps_size(), calls);
  type.mutable_total_ms()->Resize(night.profile.steps_size(), total_ms);
}

inline void add_finding(Night& night, const std::string& kind) {
  night.profile.add_finding_kinds(kind);
  night.profile.add_findings("Rank 1 has " + kind + ".");
}

/// Judges each in turn, as a store would.
inline std::vector<Judgement> judge_all(const std::vector<Night>& nights,
                                        double threshold_pct = 2) {
  std::vector<Night> earlier;
  std::vector<Judgement> judgements;
  earlier.reserve(nights.size());
  judgements.reserve(nights.size());
  for (const Night& night : nights) {
    earlier.push_back(judgements.emplace_back(judge(earlier, night, threshold_pct)).night);
  }
  return judgements;
}

inline Regression judge_last(const std::vector<Night>& nights, double threshold_pct = 2) {
  return judge_all(nights, threshold_pct).back().regression;
}

inline std::string told(const std::vector<Night>& nights) {
  return join(console_lines(judge_last(nights)), "\n");
}

}  // namespace tracemill::history::test
