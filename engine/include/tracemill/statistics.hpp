// Estimates from samples. Each is 0 where there are too few values to give it.
#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

namespace tracemill {

double mean(std::span<const double> values);

/// The variance of a sample that is not kept, by Welford's method.
class RunningVariance {
 public:
  void add(double value);

  std::int64_t count() const { return count_; }
  double variance() const { return count_ < 2 ? 0 : squares_ / static_cast<double>(count_ - 1); }

 private:
  std::int64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// Of a sample, so divided by one less than the count.
double variance(std::span<const double> values);

/// Interpolates linearly between the two nearest values, as NumPy does by default. `percent` is
/// from 0 to 100.
double percentile(std::vector<double> values, double percent);

struct Weighted {
  double value = 0;
  double weight = 0;
};

/// The least of the values that has, with those below it, `percent` of all the weight.
double weighted_percentile(std::vector<Weighted> values, double percent);

/// The 50th percentile, which for an even count is halfway between the two middle values.
double median(std::vector<double> values);

/// The standard deviation as the median distance to the median gives it, which ignores outliers.
double robust_deviation(std::vector<double> values);

/// The standard deviation as the distances between neighbours give it, which ignores a shift in
/// level.
double neighbour_deviation(std::span<const double> values);

/// The value that Student's t stays below with `probability`: 0.975 gives the multiple of a
/// standard error that chance exceeds, either way, one time in twenty. Throws unless the
/// probability is between 0 and 1 and the degrees are positive.
double student_t(double probability, double degrees_of_freedom);

struct Trend {
  double slope = 0;         // per value: the median over all pairs (Theil and Sen)
  double significance = 0;  // in standard deviations; positive if rising (Mann and Kendall)
};

Trend trend_of(std::span<const double> values);

/// Any numbers, such as nanoseconds, in the form that these functions take.
template <std::ranges::input_range Numbers>
std::vector<double> as_reals(const Numbers& numbers) {
  return std::vector<double>(std::ranges::begin(numbers), std::ranges::end(numbers));
}

}  // namespace tracemill
