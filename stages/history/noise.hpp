// How far step time moves by chance. Each result is a change that chance seldom exceeds.
#pragma once

#include <span>
#include <vector>

namespace tracemill::history {

/// For the difference between the means of two runs, given each one's step times. It is 0 if both
/// have a single step.
double step_noise_ms(std::span<const double> before, std::span<const double> after);

/// For one more night, given the step times of those before it. It is 0 for fewer than three.
double night_noise_ms(const std::vector<double>& nights);

}  // namespace tracemill::history
