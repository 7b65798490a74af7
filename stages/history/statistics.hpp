// Estimates for the handful of steps or nights that a comparison has to go by.
#pragma once

#include <span>
#include <vector>

namespace tracemill::history {

/// These need at least one value.
double mean(std::span<const double> values);
double median(std::vector<double> values);

/// The sample variance; 0 for a single value.
double variance(std::span<const double> values);

/// The standard deviation as the median absolute deviation gives it, which ignores outliers.
double robust_deviation(const std::vector<double>& values);

/// The standard deviation as the differences between neighbours give it, which ignores a shift in
/// level. Needs two values.
double neighbour_deviation(std::span<const double> values);

/// The multiple of a standard error that chance exceeds, either way, one time in twenty.
double student_t_95(std::size_t degrees_of_freedom);

struct Trend {
  double slope = 0;         // per value: the median over all pairs (Theil and Sen)
  double significance = 0;  // in standard deviations; positive if rising (Mann and Kendall)
};

/// Needs two values.
Trend trend_of(std::span<const double> values);

}  // namespace tracemill::history
