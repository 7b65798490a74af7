#include "stages/history/noise.hpp"

#include <algorithm>
#include <cmath>

#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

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

}  // namespace

double step_noise_ms(std::span<const double> before, std::span<const double> after) {
  if (before.size() == 1 && after.size() == 1) return 0;
  const double unpaired = unpaired_noise(before, after);
  return before.size() == after.size() ? std::min(unpaired, paired_noise(before, after)) : unpaired;
}

double night_noise_ms(const std::vector<double>& nights) {
  if (nights.size() < fewest_for_a_spread) return 0;
  // A past regression inflates the first estimate, and a single bad night the second.
  const double deviation = std::min(robust_deviation(nights), neighbour_deviation(nights));
  return night_deviations * deviation * std::sqrt(1 + 1 / static_cast<double>(nights.size()));
}

}  // namespace tracemill::history
