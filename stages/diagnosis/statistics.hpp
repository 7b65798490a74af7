// Robust statistics. Faults only ever add time, so of two middle values these take the lower.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace tracemill::diagnosis {

/// 0 for no values.
template <class Number>
Number median(std::vector<Number> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (values.size() - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Estimates a standard deviation from the median distance to the median.
template <class Number>
double spread(std::vector<Number> values) {
  constexpr double deviations_per_median_distance = 1.4826;  // for a normal distribution
  const Number middle = median(values);
  for (Number& value : values) value = std::abs(value - middle);
  return deviations_per_median_distance * median(std::move(values));
}

}  // namespace tracemill::diagnosis
