#include "stages/history/levels.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t baseline_nights = 7;
constexpr std::size_t noise_nights = 20;
constexpr std::size_t neighbours_each_way = 7;
/// A slower pace is reported for longer. A faster one must soon be the measure, or it could be lost
/// again unnoticed.
constexpr std::size_t nights_to_a_slower_level = 4;
constexpr std::size_t nights_to_a_faster_level = 3;

double median_ms(const Nights& nights) {
  return median(times_of(nights));
}

}  // namespace

bool has_finding(const Night& night, const std::string& kind) {
  // Version 0.1 kept the kinds of only those findings that point at hardware.
  return std::ranges::count(night.profile.finding_kinds(), kind) > 0 ||
         std::ranges::count(night.profile.suspects(), kind, &Suspect::finding) > 0;
}

bool is_sound(const Nights& nights, std::size_t index) {
  const RunProfile& profile = nights[index]->profile;
  if (!profile.incomplete_ranks().empty()) return false;
  const std::size_t first = index - std::min(index, neighbours_each_way);
  const std::size_t end = std::min(nights.size(), index + neighbours_each_way + 1);
  const auto is_usual = [&](const std::string& kind) {
    std::size_t others = 0;
    for (std::size_t other = first; other < end; ++other) {
      if (other != index && has_finding(*nights[other], kind)) ++others;
    }
    return end - first == 1 || 2 * others > end - first - 1;
  };
  return std::ranges::all_of(profile.finding_kinds(), is_usual) &&
         std::ranges::all_of(profile.suspects(), is_usual, &Suspect::finding);
}

void Levels::add(const Night& night) {
  since_acceptance_.push_back(&night);
  if (levels_.empty()) {
    levels_.push_back({{&night}, {&night}});
    return;
  }
  if (!departure_.empty() && !continues_departure(night)) end_departure(false);
  if (departure_.empty() && night.verdict != Verdict::slower && night.verdict != Verdict::faster) {
    levels_.back().steady.push_back(&night);
    levels_.back().all.push_back(&night);
  } else {
    departure_.push_back(&night);
    const bool is_slower = departure_.front()->verdict == Verdict::slower;
    const std::size_t enough = is_slower ? nights_to_a_slower_level : nights_to_a_faster_level;
    if (night.accepted || departure_.size() == enough) end_departure(true);
  }
  if (night.accepted) {
    rises_.clear();
    since_acceptance_ = {&night};
  }
  if (departure_.empty()) {
    std::erase_if(rises_, [&](const Rise& rise) { return !is_above(rise.before); });
  }
}

/// Near the threshold, a night at the new pace may well be called unchanged.
bool Levels::continues_departure(const Night& night) const {
  const double time = *night.step_time_ms;
  return night.verdict == departure_.front()->verdict ||
         std::abs(time - median_ms(departure_)) < std::abs(time - median_ms(baseline()));
}

bool Levels::is_above(const Nights& before) const {
  return median_ms(present()) > median_ms(before) * (1 + threshold_pct_ / 100);
}

void Levels::end_departure(bool as_new_level) {
  if (as_new_level) {
    if (departure_.front()->verdict == Verdict::slower) {
      rises_.push_back({baseline(), departure_.front()});
    }
    levels_.push_back({departure_, departure_});
  } else {
    levels_.back().all.insert(levels_.back().all.end(), departure_.begin(), departure_.end());
  }
  departure_.clear();
}

Nights Levels::baseline() const {
  return last(baseline_nights, levels_.back().steady);
}

Nights Levels::present() const {
  return departure_.empty() ? baseline() : departure_;
}

std::vector<double> Levels::residuals_ms() const {
  std::vector<double> residuals;  // newest first
  const auto add_level = [&](const Nights& level) {
    const std::vector<double> times = times_of(last(noise_nights - residuals.size(), level));
    if (times.size() < 2) return;
    const double centre = median(times);
    for (const double time : std::views::reverse(times)) residuals.push_back(time - centre);
  };
  add_level(departure_);
  for (const auto& level : std::views::reverse(levels_)) add_level(level.all);
  return residuals;
}

std::optional<Levels::Rise> Levels::standing() const {
  for (const Rise& rise : rises_) {
    if (is_above(rise.before)) return rise;
  }
  const bool is_rising = !departure_.empty() && departure_.front()->verdict == Verdict::slower;
  if (is_rising && is_above(baseline())) return Rise{baseline(), departure_.front()};
  return std::nullopt;
}

}  // namespace tracemill::history
