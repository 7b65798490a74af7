#include "stages/history/comparison.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "stages/history/trends.hpp"
#include "stages/history/typical_step.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t baseline_nights = 7;
constexpr std::size_t recurrence_nights = 14;

struct Measured {
  const Night* night;
  TypicalStep step;
};

template <class Item>
std::span<const Item> last(std::size_t count, const std::vector<Item>& items) {
  return std::span(items).last(std::min(count, items.size()));
}

std::vector<double> times_of(std::span<const Measured> nights) {
  std::vector<double> times;
  for (const Measured& measured : nights) times.push_back(measured.step.time_ms());
  return times;
}

std::vector<std::string> labels_of(std::span<const Measured> nights) {
  std::vector<std::string> labels;
  for (const Measured& measured : nights) labels.push_back(measured.night->label);
  return labels;
}

/// The median night as a whole. The medians of its parts would not add up.
TypicalStep median_step(std::span<const Measured> nights) {
  std::vector<const TypicalStep*> steps;
  for (const Measured& measured : nights) steps.push_back(&measured.step);
  std::ranges::stable_sort(steps, {}, &TypicalStep::time_ms);
  return midpoint(*steps[(steps.size() - 1) / 2], *steps[steps.size() / 2]);
}

double noise_ms(std::span<const Measured> baseline, const TypicalStep& tonight) {
  std::vector<double> from_steps;
  for (const Measured& measured : baseline) {
    from_steps.push_back(step_noise_ms(measured.step.times_ms, tonight.times_ms));
  }
  return std::max(median(std::move(from_steps)), night_noise_ms(times_of(baseline)));
}

Change measure_change(std::span<const Measured> baseline, const TypicalStep& tonight,
                      std::vector<std::string>& notes) {
  const TypicalStep before = median_step(baseline);
  Change change{.baseline_labels = labels_of(baseline),
                .baseline_ms = before.time_ms(),
                .noise_pct = 100 * noise_ms(baseline, tonight) / before.time_ms(),
                .parts = tonight.parts,
                .causes = find_causes(before, tonight)};
  change.parts.add(before.parts, -1);
  change.other_compute_ms = change.parts.compute_ms;
  for (const Cause& cause : change.causes) change.other_compute_ms -= cause.change_ms();

  if (before.operators.empty() || tonight.operators.empty()) {
    notes.push_back(fmt::format("Compute is not split by operator: {} has no kernel details.",
                                tonight.operators.empty() ? "this run" : "the baseline"));
  }
  if (change.noise_pct == 0 && tonight.times_ms.size() == 1) {
    notes.emplace_back("One step shows no noise, so the threshold alone decides.");
  }
  return change;
}

double noticeable_pct(const Regression& regression) {
  return std::max(regression.threshold_pct, regression.change->noise_pct);
}

Verdict verdict_of(const Regression& regression) {
  const double pct = regression.change->pct();
  if (std::abs(pct) <= noticeable_pct(regression)) return Verdict::unchanged;
  return pct > 0 ? Verdict::slower : Verdict::faster;
}

/// The first of the unbroken run of nights, up to the last, that have left the baseline the same
/// way: noticeably, or by half as much as the last.
const std::string& first_night_changed(std::span<const Measured> nights,
                                       const Regression& regression) {
  const Change& change = *regression.change;
  const double least_share = std::min(0.5, noticeable_pct(regression) / std::abs(change.pct()));
  const auto has_changed = [&](const Measured& measured) {
    return (measured.step.time_ms() - change.baseline_ms) / change.ms() > least_share;
  };
  std::size_t first = nights.size() - 1;
  while (first > 0 && has_changed(nights[first - 1])) --first;
  return nights[first].night->label;
}

std::optional<MemoryChange> measure_memory(std::span<const Measured> baseline,
                                           const RunProfile& tonight, double threshold_pct) {
  std::vector<double> peaks;
  for (const Measured& measured : baseline) {
    const std::int64_t peak = measured.night->profile.peak_memory_bytes();
    if (peak > 0) peaks.push_back(static_cast<double>(peak));
  }
  if (peaks.empty() || tonight.peak_memory_bytes() <= 0) return std::nullopt;
  const double usual = median(std::move(peaks));
  const double pct = 100 * (static_cast<double>(tonight.peak_memory_bytes()) - usual) / usual;
  return MemoryChange{.baseline_bytes = std::llround(usual),
                      .bytes = tonight.peak_memory_bytes(),
                      .pct = pct,
                      .grew = pct > threshold_pct};
}

void note_what_is_left_out(const Measured& run, std::vector<std::string>& notes) {
  for (const Step& step : run.step.left_out) {
    notes.push_back(fmt::format("Step {} of {} is left out: it took {}, and the others {}.",
                                step.number(), run.night->label, milliseconds(time_ms(step)),
                                milliseconds(run.step.time_ms())));
  }
  const auto& ranks = run.night->profile.incomplete_ranks();
  const std::vector<int> incomplete(ranks.begin(), ranks.end());
  if (!incomplete.empty()) {
    notes.push_back(fmt::format("Ranks missing or damaged in {}, which can shift the split: {}.",
                                run.night->label, as_ranges(incomplete)));
  }
}

/// Why `night` cannot be part of tonight's baseline; empty if it can.
std::string obstacle(const Night& night, const Night& tonight) {
  if (night.profile.steps().empty()) {
    return fmt::format("the captures of {} have no steps", night.label);
  }
  return shape_difference(night.profile, tonight.profile);
}

void compare(std::vector<Measured> nights, const Measured& tonight, Regression& regression) {
  const std::span<const Measured> baseline = last(baseline_nights, nights);
  if (baseline.size() == 1) note_what_is_left_out(baseline.front(), regression.notes);
  regression.change = measure_change(baseline, tonight.step, regression.notes);
  regression.verdict = verdict_of(regression);
  regression.memory = measure_memory(baseline, tonight.night->profile, regression.threshold_pct);

  nights.push_back(tonight);
  if (regression.verdict != Verdict::unchanged) {
    regression.since = first_night_changed(nights, regression);
  }
  regression.creep = find_creep(times_of(nights), labels_of(nights), regression.threshold_pct);
}

}  // namespace

Regression judge(std::span<const Night> earlier, const Night& tonight, double threshold_pct) {
  Regression regression{.verdict = Verdict::not_comparable, .threshold_pct = threshold_pct};
  if (tonight.profile.steps().empty()) {
    regression.reason =
        tonight.profile.outcome() == FAILED ? "the run failed" : "the captures have no steps";
    return regression;
  }
  const Measured measured{&tonight, typical_step(tonight.profile)};
  regression.step_time_ms = measured.step.time_ms();
  note_what_is_left_out(measured, regression.notes);

  std::vector<const Night*> usable;
  std::vector<Measured> comparable;
  std::string latest_obstacle;
  for (const Night& night : earlier) {
    if (night.profile.outcome() == FAILED) continue;
    usable.push_back(&night);
    latest_obstacle = obstacle(night, tonight);
    if (latest_obstacle.empty()) comparable.push_back({&night, typical_step(night.profile)});
  }
  if (usable.empty()) {
    regression.verdict = Verdict::baseline;
  } else if (comparable.empty()) {
    regression.reason = latest_obstacle;
  } else {
    if (!latest_obstacle.empty()) {
      regression.notes.push_back(
          fmt::format("The baseline skips {}: {}.", usable.back()->label, latest_obstacle));
    }
    compare(std::move(comparable), measured, regression);
  }
  usable.push_back(&tonight);
  regression.recurring = find_recurrences(last(recurrence_nights, usable));
  return regression;
}

}  // namespace tracemill::history
