#include "stages/history/trends.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t fewest_creep_nights = 5;
/// Five nights reach this only if each is slower than the one before.
constexpr double creep_significance = 2.4;

/// A jump had a verdict of its own, and is no part of a creep.
std::vector<double> without_jumps(const std::vector<double>& times, double smallest_jump) {
  std::vector<double> levelled = {times.front()};
  for (std::size_t night = 1; night < times.size(); ++night) {
    const double rise = times[night] - times[night - 1];
    levelled.push_back(levelled.back() + (std::abs(rise) > smallest_jump ? 0 : rise));
  }
  return levelled;
}

void add_once(std::vector<std::string>& texts, const std::string& text) {
  if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
}

struct Sightings {
  Recurrence recurrence;
  std::vector<std::string> links;  // through which it was seen; "" for none

  void add(const Night& night, const Suspect& suspect) {
    add_once(recurrence.labels, night.label);
    add_once(recurrence.findings, suspect.finding());
    add_once(links, suspect.link());
  }
};

constexpr std::size_t fewest_for_a_spread = 3;
constexpr double night_deviations = 3;

/// With one degree of freedom t is 12.7, behind which any regression could hide.
double standard_errors(std::size_t degrees_of_freedom) {
  return student_t(0.975, std::max(static_cast<double>(degrees_of_freedom), 2.0));
}

/// A run that varies far more than the other has changed, and must not hide behind its own
/// unsteadiness.
double credible_variance(std::span<const double> steps, std::span<const double> other) {
  constexpr double largest_ratio_by_chance = 16;
  if (other.size() < fewest_for_a_spread) return variance(steps);
  return std::min(variance(steps), largest_ratio_by_chance * variance(other));
}

double unpaired_noise(std::span<const double> before, std::span<const double> after) {
  const auto count_before = static_cast<double>(before.size());
  const auto count_after = static_cast<double>(after.size());
  const std::size_t degrees = before.size() + after.size() - 2;
  const double pooled = ((count_before - 1) * credible_variance(before, after) +
                         (count_after - 1) * credible_variance(after, before)) /
                        static_cast<double>(degrees);
  return standard_errors(degrees) * std::sqrt(pooled * (1 / count_before + 1 / count_after));
}

/// Step against step, so that a pattern which both runs share is not taken for noise.
double paired_noise(std::span<const double> before, std::span<const double> after) {
  std::vector<double> differences(before.size());
  std::ranges::transform(after, before, differences.begin(), std::minus());
  return standard_errors(differences.size() - 1) *
         std::sqrt(variance(differences) / static_cast<double>(differences.size()));
}

std::vector<double> without_outliers(std::vector<double> values) {
  constexpr double odd_deviations = 4;
  const double centre = median(values);
  const double reach = odd_deviations * robust_deviation(values);
  std::erase_if(values, [&](double value) { return std::abs(value - centre) > reach; });
  return values;
}

}  // namespace

Nights last(std::size_t count, const Nights& nights) {
  return {nights.end() - static_cast<std::ptrdiff_t>(std::min(count, nights.size())), nights.end()};
}

std::vector<double> times_of(const Nights& nights) {
  std::vector<double> times;
  times.reserve(nights.size());
  for (const Night* night : nights) times.push_back(*night->step_time_ms);
  return times;
}

std::optional<Creep> find_creep(const Nights& nights, double threshold_pct) {
  if (nights.size() < fewest_creep_nights) return std::nullopt;
  const std::vector<double> times_ms = times_of(nights);
  const double noticeable_ms =
      std::max(median(times_ms) * threshold_pct / 100, night_noise_ms(times_ms));
  const std::vector<double> levelled = without_jumps(times_ms, noticeable_ms);

  std::optional<Creep> creep;
  double best_significance = creep_significance;
  for (std::size_t first = 0; first + fewest_creep_nights <= times_ms.size(); ++first) {
    if (levelled.back() - levelled[first] < noticeable_ms / 2) continue;
    const std::size_t count = times_ms.size() - first;
    const Trend trend = trend_of(std::span(levelled).subspan(first));
    // A rise that has since been undone is not worth reporting.
    const double rise_ms =
        std::min(trend.slope * static_cast<double>(count - 1), times_ms.back() - times_ms[first]);
    if (trend.significance > best_significance && rise_ms > noticeable_ms) {
      best_significance = trend.significance;
      creep = {
          .since = nights[first]->label, .nights = count, .pct = 100 * rise_ms / times_ms[first]};
    }
  }
  return creep;
}

std::vector<Recurrence> find_recurrences(const Nights& nights) {
  std::map<std::pair<bool, std::string>, Sightings> by_hardware;
  for (const Night* night : nights) {
    for (const Suspect& suspect : night->profile.suspects()) {
      if (!suspect.link().empty()) by_hardware[{true, suspect.link()}].add(*night, suspect);
      for (const std::string& host : suspect.hosts()) {
        by_hardware[{false, host}].add(*night, suspect);
      }
    }
  }
  std::vector<Recurrence> recurring;
  for (auto& [hardware, seen] : by_hardware) {
    std::tie(seen.recurrence.is_link, seen.recurrence.name) = hardware;
    const bool only_ends_one_link =
        !seen.recurrence.is_link && seen.links.size() == 1 && !seen.links.front().empty();
    if (seen.recurrence.labels.size() > 1 && !only_ends_one_link) {
      recurring.push_back(std::move(seen.recurrence));
    }
  }
  std::ranges::stable_sort(recurring, std::greater(),
                           [](const Recurrence& recurrence) { return recurrence.labels.size(); });
  return recurring;
}

double step_noise_ms(std::span<const double> before, std::span<const double> after) {
  if (before.size() == 1 && after.size() == 1) return 0;
  const double unpaired = unpaired_noise(before, after);
  return before.size() == after.size() ? std::min(unpaired, paired_noise(before, after)) : unpaired;
}

double night_noise_ms(const std::vector<double>& nights) {
  if (nights.size() < fewest_for_a_spread) return 0;
  // Differences between neighbours are blind to a drift, and a change of level is just one of them.
  const std::vector<double> usual = without_outliers(nights);
  std::vector<double> differences(usual.size() - 1);
  std::transform(usual.begin() + 1, usual.end(), usual.begin(), differences.begin(), std::minus());
  std::vector<double> squares = without_outliers(std::move(differences));
  for (double& square : squares) square *= square;
  const double deviation = std::sqrt(mean(squares) / 2);
  return night_deviations * deviation * std::sqrt(1 + 1 / static_cast<double>(nights.size()));
}

}  // namespace tracemill::history
