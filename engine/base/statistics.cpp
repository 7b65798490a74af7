#include "tracemill/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>

namespace tracemill {
namespace {

/// Half of a normal distribution lies within this many standard deviations of its centre.
constexpr double normal_quartile = 0.6745;

}  // namespace

double mean(std::span<const double> values) {
  if (values.empty()) return 0;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

void RunningVariance::add(double value) {
  const double from_old_mean = value - mean_;
  mean_ += from_old_mean / static_cast<double>(++count_);
  squares_ += from_old_mean * (value - mean_);
}

double variance(std::span<const double> values) {
  RunningVariance running;
  for (const double value : values) running.add(value);
  return running.variance();
}

double percentile(std::vector<double> values, double percent) {
  if (values.empty()) return 0;
  const double place =
      std::clamp(percent, 0.0, 100.0) * static_cast<double>(values.size() - 1) / 100;
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  const double fraction = place - std::floor(place);
  if (fraction == 0) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), fraction);
}

double weighted_percentile(std::vector<Weighted> values, double percent) {
  std::ranges::sort(values, {}, &Weighted::value);
  double left = 0;
  for (const Weighted& one : values) left += one.weight * percent / 100;
  for (const Weighted& one : values) {
    left -= one.weight;
    if (left <= 0) return one.value;
  }
  return values.empty() ? 0 : values.back().value;
}

double median(std::vector<double> values) {
  return percentile(std::move(values), 50);
}

double robust_deviation(std::vector<double> values) {
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  return median(std::move(values)) / normal_quartile;
}

double neighbour_deviation(std::span<const double> values) {
  std::vector<double> distances;
  distances.reserve(values.size());
  for (std::size_t index = 1; index < values.size(); ++index) {
    distances.push_back(std::abs(values[index] - values[index - 1]));
  }
  return median(std::move(distances)) / (normal_quartile * std::numbers::sqrt2);
}

double student_t(double probability, double degrees_of_freedom) {
  // On ARM, `long double` is done in software.
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(boost::math::students_t_distribution<double, InDoubles>(degrees_of_freedom),
                  probability);
}

Trend trend_of(std::span<const double> values) {
  if (values.size() < 2) return {};
  std::vector<double> slopes;
  slopes.reserve(values.size() * (values.size() - 1) / 2);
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

}  // namespace tracemill
