#include "stages/history/comparison.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "stages/history/levels.hpp"
#include "stages/history/typical_step.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t recurrence_nights = 14;
constexpr std::size_t creep_nights = 31;
/// From here on the nights show all the noise there is, that of their steps included.
constexpr std::size_t nights_that_show_noise = 7;

Change change_since(const Nights& baseline, const TypicalStep& now,
                    Passes passes = Passes::short_ones) {
  Change change = difference(median_step(baseline, passes), now);
  change.baseline_labels.reserve(baseline.size());
  for (const Night* night : baseline) change.baseline_labels.push_back(night->label);
  return change;
}

/// Of the nights that have the figure; 0 if none has.
template <class Figure>
double usual(const Nights& nights, Figure (RunProfile::*figure)() const) {
  std::vector<double> values;
  for (const Night* night : nights) {
    const auto value = static_cast<double>((night->profile.*figure)());
    if (value > 0) values.push_back(value);
  }
  return median(std::move(values));
}

void note_what_is_left_out(const Night& night, const TypicalStep& typical, Regression& regression) {
  for (const Step& step : typical.left_out) {
    regression.notes.push_back(
        fmt::format("Step {} of {} is left out: it took {}, and the others {}.", step.number(),
                    night.label, milliseconds(time_ms(step)), milliseconds(typical.time_ms())));
  }
  const auto& ranks = night.profile.incomplete_ranks();
  if (ranks.empty()) return;
  regression.notes.push_back(
      fmt::format("Ranks missing or damaged in {}, which can shift the split: {}.", night.label,
                  as_ranges(std::vector(ranks.begin(), ranks.end()))));
}

/// Judges a night that has steps.
class Judge {
 public:
  Judge(Judgement& judgement, Nights earlier)
      : tonight_(judgement.night),
        regression_(judgement.regression),
        earlier_(std::move(earlier)),
        step_(typical_step(tonight_.profile)),
        levels_(regression_.threshold_pct) {}

  void run() {
    const RunProfile& profile = tonight_.profile;
    tonight_.step_time_ms = regression_.step_time_ms = step_.time_ms();
    regression_.steps_from = steps_from(profile);
    if (profile.has_captured_ns()) regression_.captured_ns = profile.captured_ns();
    regression_.incomplete_ranks.assign(profile.incomplete_ranks().begin(),
                                        profile.incomplete_ranks().end());
    note_what_is_left_out(tonight_, step_, regression_);
    tonight_.verdict = regression_.verdict = find_verdict();
    if (regression_.was_judged()) look_back();
    earlier_.push_back(&tonight_);
    regression_.recurring = find_recurrences(last(recurrence_nights, earlier_));
  }

 private:
  Verdict find_verdict() {
    if (earlier_.empty()) return Verdict::baseline;
    std::string latest_obstacle;
    for (const Night* night : earlier_) {
      latest_obstacle = obstacle(night->profile, tonight_.profile);
      if (latest_obstacle.empty()) comparable_.push_back(night);
    }
    const Night& latest = *earlier_.back();
    if (comparable_.empty()) {
      regression_.reason = latest_obstacle;
      if (have_like_steps(latest.profile, tonight_.profile)) measure({&latest});
      return Verdict::not_comparable;
    }
    if (!latest_obstacle.empty()) {
      regression_.notes.push_back(
          fmt::format("The baseline skips {}: {}.", latest.label, latest_obstacle));
    }
    find_levels();
    measure(levels_.baseline());
    Change& change = *regression_.change;
    change.noise_pct = 100 * noise_ms() / change.baseline_ms();
    if (change.noise_pct == 0 && step_.times_ms.size() == 1) {
      regression_.notes.emplace_back("One step shows no noise, so the threshold alone decides.");
    }
    return with_long_passes(verdict_on(change));
  }

  Verdict verdict_on(const Change& change) const {
    if (std::abs(change.pct()) <= std::max(regression_.threshold_pct, change.noise_pct)) {
      return Verdict::unchanged;
    }
    return change.pct() > 0 ? Verdict::slower : Verdict::faster;
  }

  /// Unlike passes are judged apart, so that their mix changes nothing. The figures are those of
  /// the short ones, unless only the long ones became slower.
  Verdict with_long_passes(Verdict of_short_ones) {
    const std::string_view name = name_of_long_passes(tonight_.profile);
    if (name.empty()) return of_short_ones;
    Nights baseline = levels_.baseline();
    std::erase_if(baseline,
                  [](const Night* night) { return name_of_long_passes(night->profile).empty(); });
    if (baseline.empty()) {
      regression_.notes.push_back(
          fmt::format("The {} passes are left out: the baseline has none.", name));
      return of_short_ones;
    }
    const TypicalStep now = typical_step(tonight_.profile, Passes::long_ones);
    Change change = change_since(baseline, now, Passes::long_ones);
    const TypicalStep before = typical_step(baseline.back()->profile, Passes::long_ones);
    change.noise_pct = 100 * step_noise_ms(before.times_ms, now.times_ms) / change.baseline_ms();
    if (of_short_ones == Verdict::slower || verdict_on(change) != Verdict::slower) {
      regression_.notes.push_back(
          fmt::format("The {} passes are judged apart: they went from {} to {}.", name,
                      milliseconds(change.baseline_ms()), milliseconds(now.time_ms())));
      return of_short_ones;
    }
    regression_.notes.push_back(fmt::format(
        "These figures are of the {} passes. The others went from {} to {}.", name,
        milliseconds(regression_.change->baseline_ms()), milliseconds(step_.time_ms())));
    regression_.step_time_ms = now.time_ms();
    regression_.change = std::move(change);
    return Verdict::slower;
  }

  void find_levels() {
    for (std::size_t index = 0; index < comparable_.size(); ++index) {
      if (comparable_[index]->accepted || is_sound(comparable_, index)) {
        levels_.add(*comparable_[index]);
      }
    }
    if (!levels_.empty()) return;
    for (const Night* night : comparable_) levels_.add(*night);
    if (comparable_.size() > 1) {
      regression_.notes.emplace_back(
          "Every earlier night was partial or had findings of its own, so those are the baseline.");
    }
  }

  double noise_ms() const {
    const std::vector<double> residuals = levels_.residuals_ms();
    const double from_nights = night_noise_ms(residuals);
    if (residuals.size() >= nights_that_show_noise) return from_nights;
    const Nights baseline = levels_.baseline();
    std::vector<double> from_steps;
    from_steps.reserve(baseline.size());
    for (const Night* night : baseline) {
      from_steps.push_back(step_noise_ms(typical_step(night->profile).times_ms, step_.times_ms));
    }
    return std::max(from_nights, median(std::move(from_steps)));
  }

  void measure(const Nights& baseline) {
    const RunProfile& profile = tonight_.profile;
    regression_.change = change_since(baseline, step_);
    if (baseline.size() == 1) {
      note_what_is_left_out(*baseline[0], typical_step(baseline[0]->profile), regression_);
    }
    note_what_is_not_split(baseline);
    for (int index = 0; index < std::min(profile.finding_kinds_size(), profile.findings_size());
         ++index) {
      const auto has_it = [&](const Night* night) {
        return has_finding(*night, profile.finding_kinds(index));
      };
      if (std::ranges::none_of(baseline, has_it)) {
        regression_.new_findings.push_back(profile.findings(index));
      }
    }
    const double peak = usual(baseline, &RunProfile::peak_memory_bytes);
    if (peak > 0 && profile.peak_memory_bytes() > 0) {
      const double pct = 100 * (static_cast<double>(profile.peak_memory_bytes()) - peak) / peak;
      regression_.memory = {.baseline_bytes = std::llround(peak),
                            .bytes = profile.peak_memory_bytes(),
                            .pct = pct,
                            .grew = pct > regression_.threshold_pct};
    }
    const double mfu_pct = usual(baseline, &RunProfile::mfu_pct);
    if (mfu_pct > 0 && profile.has_mfu_pct()) regression_.mfu = {mfu_pct, profile.mfu_pct()};
  }

  void note_what_is_not_split(const Nights& baseline) {
    if (step_.operators.empty() || usual(baseline, &RunProfile::operator_types_size) == 0) {
      regression_.notes.push_back(
          fmt::format("Compute is not split by operator: {} has no kernel details.",
                      step_.operators.empty() ? "this run" : "the baseline"));
    } else if (!step_.shapes.empty() && usual(baseline, &RunProfile::shapes_size) == 0) {
      regression_.notes.emplace_back("Operators are not split by shape: the baseline kept none.");
    }
  }

  /// Dates the change, and finds what is left of earlier ones.
  void look_back() {
    comparable_.push_back(&tonight_);
    if (regression_.has_moved()) regression_.since = first_night({levels_.baseline(), &tonight_});
    // One bad night neither ends a standing regression nor adds to it, but it may begin one.
    if (tonight_.accepted || is_sound(comparable_, comparable_.size() - 1)) levels_.add(tonight_);
    regression_.creep =
        find_creep(last(creep_nights, levels_.since_acceptance()), regression_.threshold_pct);
    if (!levels_.standing() && levels_.since_acceptance().back() != &tonight_)
      levels_.add(tonight_);
    if (const auto rise = levels_.standing()) {
      regression_.standing = {first_night(*rise),
                              change_since(rise->before, median_step(levels_.present()))};
    }
  }

  /// The first of the unbroken run of nights with the verdict of `rise.first`, other than those at
  /// its start that had a fault of their own.
  const std::string& first_night(const Levels::Rise& rise) const {
    const Night& anchor = *rise.first;
    auto night = std::ranges::find(comparable_, &anchor);
    while (night[-1] != rise.before.back() && night[-1]->verdict == anchor.verdict) --night;
    const auto is_shared = [&](const std::string& kind) { return has_finding(anchor, kind); };
    while (!std::ranges::all_of((*night)->profile.finding_kinds(), is_shared) ||
           !std::ranges::all_of((*night)->profile.suspects(), is_shared, &Suspect::finding)) {
      ++night;
    }
    return (*night)->label;
  }

  Night& tonight_;
  Regression& regression_;
  Nights earlier_;
  TypicalStep step_;
  Nights comparable_;
  Levels levels_;
};

Judgement unjudged(Night night, double threshold_pct) {
  night.verdict = Verdict::not_comparable;
  night.step_time_ms.reset();
  return {std::move(night), {.verdict = Verdict::not_comparable, .threshold_pct = threshold_pct}};
}

void explain_lack_of_results(const RunProfile& profile, Regression& regression) {
  regression.failed = profile.outcome() == FAILED;
  if (!regression.repeats.empty()) {
    regression.reason = "these captures were already recorded as " + regression.repeats;
  } else if (!regression.failed) {
    regression.reason = "nothing in the captures has a time";
  } else {
    regression.reason =
        profile.problems().empty() ? "the run gave no results" : profile.problems(0);
  }
}

}  // namespace

Judgement judge(std::span<const Night> earlier, Night tonight, double threshold_pct) {
  Judgement judgement = unjudged(std::move(tonight), threshold_pct);
  auto& [night, regression] = judgement;
  Nights measured;
  for (const Night& other : earlier) {
    if (!other.step_time_ms) continue;
    measured.push_back(&other);
    if (same_captures(other.profile, night.profile)) regression.repeats = other.label;
  }
  if (!night.profile.steps().empty() && regression.repeats.empty()) {
    if (!measured.empty()) add_lost_ranks(night.profile, *measured.back(), false);
    Judge(judgement, std::move(measured)).run();
    if (night.accepted)
      regression.notes.emplace_back("This pace has been accepted as the job's normal one.");
    return judgement;
  }

  explain_lack_of_results(night.profile, regression);
  if (measured.empty()) return judgement;
  Judgement latest = unjudged(*measured.back(), threshold_pct);
  measured.pop_back();
  Judge(latest, std::move(measured)).run();
  regression.captured_ns = latest.regression.captured_ns;
  regression.standing = std::move(latest.regression.standing);
  regression.creep = std::move(latest.regression.creep);
  regression.recurring = std::move(latest.regression.recurring);
  return judgement;
}

Judgement compare_runs(Night before, Night after, double threshold_pct) {
  Judgement judgement = unjudged(std::move(after), threshold_pct);
  RunProfile& profile = judgement.night.profile;
  if (before.profile.steps().empty() || profile.steps().empty()) {
    judgement.regression.reason = fmt::format(
        "nothing in {} has a time", profile.steps().empty() ? judgement.night.label : before.label);
    return judgement;
  }
  add_lost_ranks(profile, before, true);
  add_lost_ranks(before.profile, judgement.night, true);
  if (!have_like_steps(before.profile, profile)) {
    before.profile = whole_capture(std::move(before.profile));
    profile = whole_capture(std::move(profile));
  }
  before.step_time_ms = typical_step(before.profile).time_ms();
  Judge(judgement, {&before}).run();
  judgement.regression.standing.reset();
  if (before.profile.outcome() == PARTIAL) profile.set_outcome(PARTIAL);
  return judgement;
}

}  // namespace tracemill::history
