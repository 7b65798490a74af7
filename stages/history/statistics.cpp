#include "stages/history/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tracemill::history {
namespace {

/// Half of a normal distribution lies within this many standard deviations of its centre.
constexpr double normal_quartile = 0.6745;

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double variance(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return squares / static_cast<double>(values.size() - 1);
}

double robust_deviation(const std::vector<double>& values) {
  const double centre = median(values);
  std::vector<double> distances = values;
  for (double& distance : distances) distance = std::abs(distance - centre);
  return median(std::move(distances)) / normal_quartile;
}

double neighbour_deviation(std::span<const double> values) {
  std::vector<double> distances;
  for (std::size_t index = 1; index < values.size(); ++index) {
    distances.push_back(std::abs(values[index] - values[index - 1]));
  }
  return median(std::move(distances)) / (normal_quartile * std::numbers::sqrt2);
}

double student_t_95(std::size_t degrees_of_freedom) {
  constexpr std::array few = {12.706, 4.303, 3.182, 2.776, 2.571};
  if (degrees_of_freedom <= few.size()) return few.at(degrees_of_freedom - 1);
  // The Cornish-Fisher expansion around the normal quantile, good to 0.02 from here on.
  constexpr double normal = 1.960;
  constexpr double first_order = 2.372;
  constexpr double second_order = 2.823;
  const auto degrees = static_cast<double>(degrees_of_freedom);
  return normal + first_order / degrees + second_order / (degrees * degrees);
}

Trend trend_of(std::span<const double> values) {
  std::vector<double> slopes;
  double net_rises = 0;
  for (std::size_t later = 1; later < values.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const double rise = values[later] - values[earlier];
      slopes.push_back(rise / static_cast<double>(later - earlier));
      if (rise != 0) net_rises += std::copysign(1.0, rise);
    }
  }
  const auto count = static_cast<double>(values.size());
  const double variance_by_chance = count * (count - 1) * (2 * count + 5) / 18;
  return {.slope = median(std::move(slopes)),
          .significance = net_rises / std::sqrt(variance_by_chance)};
}

}  // namespace tracemill::history
