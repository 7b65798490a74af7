// What shows only over many steps or nights: noise, creep and recurring hardware.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stages/history/regression.hpp"

namespace tracemill::history {

/// Nights with a step time, oldest first.
using Nights = std::vector<const Night*>;

/// At most the last `count`.
Nights last(std::size_t count, const Nights& nights);
std::vector<double> times_of(const Nights& nights);

// Noise is a change that chance seldom exceeds.

/// For the difference between the means of two runs, given each one's step times. It is 0 if both
/// have a single step.
double step_noise_ms(std::span<const double> before, std::span<const double> after);

/// For one more night, given the step times of those before it, in order. Neither an odd night nor
/// a change of level counts. It is 0 for fewer than three.
double night_noise_ms(const std::vector<double>& nights);

std::optional<Creep> find_creep(const Nights& nights, double threshold_pct);
std::vector<Recurrence> find_recurrences(const Nights& nights);

}  // namespace tracemill::history
