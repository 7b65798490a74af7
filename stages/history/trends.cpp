#include "stages/history/trends.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stages/history/noise.hpp"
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

}  // namespace

std::optional<Creep> find_creep(const std::vector<double>& times_ms,
                                std::span<const std::string> labels, double threshold_pct) {
  const double noticeable_ms =
      std::max(median(times_ms) * threshold_pct / 100, night_noise_ms(times_ms));
  const std::vector<double> levelled = without_jumps(times_ms, noticeable_ms);

  std::optional<Creep> creep;
  double best_significance = creep_significance;
  for (std::size_t first = 0; first + fewest_creep_nights <= times_ms.size(); ++first) {
    const std::size_t nights = times_ms.size() - first;
    const Trend trend = trend_of(std::span(levelled).subspan(first));
    // A rise that has since been undone is not worth reporting.
    const double rise_ms =
        std::min(trend.slope * static_cast<double>(nights - 1), times_ms.back() - times_ms[first]);
    if (trend.significance > best_significance && rise_ms > noticeable_ms) {
      best_significance = trend.significance;
      creep = {.since = labels[first], .nights = nights, .pct = 100 * rise_ms / times_ms[first]};
    }
  }
  return creep;
}

std::vector<Recurrence> find_recurrences(std::span<const Night* const> nights) {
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

}  // namespace tracemill::history
