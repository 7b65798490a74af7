#include <cmath>

#include <fmt/core.h>

#include "stages/history/wording.hpp"

namespace tracemill::history {
namespace {

constexpr double seconds_per_millisecond = 1e-3;
constexpr double seconds_per_nanosecond = 1e-9;

class Gauges {
 public:
  // Prometheus sets the label `job` itself.
  explicit Gauges(std::string_view job) : job_label_(fmt::format("training_job=\"{}\"", job)) {}

  void add(std::string_view name, std::string_view help, double value) {
    begin(name, help);
    text_ += fmt::format("tracemill_{}{{{}}} {:.12g}\n", name, job_label_, value);
  }

  /// Starts a gauge that has a `sample` for each value of a label.
  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP tracemill_{0} {1}\n# TYPE tracemill_{0} gauge\n", name, help);
  }

  void sample(std::string_view label, std::string_view label_value, double value) {
    text_ += fmt::format("tracemill_{}{{{},{}=\"{}\"}} {:.12g}\n", name_, job_label_, label,
                         label_value, value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string job_label_;
  std::string name_;
  std::string text_;
};

void add_run(Gauges& gauges, const RunProfile& profile) {
  gauges.begin("status", "1 for the status of the run.");
  for (const Outcome outcome : {COMPLETE, PARTIAL, FAILED}) {
    gauges.sample("status", status_name(outcome), outcome == profile.outcome() ? 1 : 0);
  }
  if (profile.outcome() == FAILED) return;
  gauges.add("ranks", "Ranks in the job.", profile.rank_count());
  gauges.add("incomplete_ranks", "Ranks missing or damaged.", profile.incomplete_ranks_size());
  if (profile.peak_memory_bytes() > 0) {
    gauges.add("memory_peak_bytes", "The most that any rank had allocated.",
               static_cast<double>(profile.peak_memory_bytes()));
  }
}

void add_assessment(Gauges& gauges, const RunProfile& profile) {
  if (!profile.assessment_state().empty()) {
    gauges.begin("assessment", "1 for the assessment of the run.");
    for (const char* state : {"faults", "not_judged", "incomplete", "inefficient", "healthy"}) {
      gauges.sample("state", state, state == profile.assessment_state() ? 1 : 0);
    }
  }
  if (profile.has_mfu_pct()) {
    gauges.add("mfu_ratio", "Model FLOPs over the peak of the chips.", profile.mfu_pct() / 100);
  }
  if (profile.steps().empty()) return;
  gauges.add("top_opportunity_cost_seconds",
             "The time in a step that goes to the opportunity with the largest saving, or 0.",
             profile.top_opportunity().cost_ms() * seconds_per_millisecond);
}

void add_history(Gauges& gauges, const Regression& regression, std::int64_t now_ns) {
  if (regression.captured_ns) {
    const double captured = static_cast<double>(*regression.captured_ns) * seconds_per_nanosecond;
    gauges.add("capture_timestamp_seconds", "When the job was last profiled.", captured);
    gauges.add("capture_age_seconds", "How old the latest captures were when this was written.",
               std::round(static_cast<double>(now_ns) * seconds_per_nanosecond - captured));
  }
  gauges.add("standing_ratio", "A slowdown that has neither ended nor been accepted, or 0.",
             regression.standing ? regression.standing->change.pct() / 100 : 0);
  gauges.add("creep_ratio", "A gradual rise in step time over many nights, or 0.",
             regression.creep ? regression.creep->pct / 100 : 0);
}

void add_change(Gauges& gauges, const Change& change) {
  gauges.add("baseline_step_time_seconds", "The median step time of recent nights.",
             change.baseline_ms() * seconds_per_millisecond);
  gauges.add("change_ratio", "The change in step time, over the baseline.", change.pct() / 100);
  gauges.add("noise_ratio", "The change that chance seldom exceeds.", change.noise_pct / 100);
  gauges.begin("change_seconds", "The change in step time, by part.");
  gauges.sample("part", "compute", change.parts.compute_ms * seconds_per_millisecond);
  gauges.sample("part", "communication", change.parts.communication_ms * seconds_per_millisecond);
  gauges.sample("part", "waiting", change.parts.waiting_ms * seconds_per_millisecond);
  gauges.sample("part", "idle", change.parts.idle_ms * seconds_per_millisecond);
}

}  // namespace

std::string to_prometheus(std::string_view job, const Judgement& judgement, std::int64_t now_ns) {
  const Regression& regression = judgement.regression;
  Gauges gauges(job);
  add_run(gauges, judgement.night.profile);
  add_assessment(gauges, judgement.night.profile);
  add_history(gauges, regression, now_ns);
  gauges.begin("verdict", "1 for the verdict on the run.");
  for (const Verdict verdict : all_verdicts) {
    gauges.sample("verdict", to_string(verdict), verdict == regression.verdict ? 1 : 0);
  }
  if (regression.step_time_ms) {
    gauges.add("step_time_seconds", "The time of a typical step.",
               *regression.step_time_ms * seconds_per_millisecond);
  }
  if (regression.was_judged()) add_change(gauges, *regression.change);
  return gauges.text();
}

}  // namespace tracemill::history
