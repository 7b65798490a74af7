// What shows only over many steps or nights: noise, creep and recurring hardware.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stages/history/regression.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {

/// `times_ms` and `labels` are those of comparable nights, oldest first, with tonight last.
std::optional<Creep> find_creep(const std::vector<double>& times_ms,
                                std::span<const std::string> labels, double threshold_pct);

/// `nights` is oldest first.
std::vector<Recurrence> find_recurrences(std::span<const Night* const> nights);

/// For the difference between the means of two runs, given each one's step times. It is 0 if both
/// have a single step.
double step_noise_ms(std::span<const double> before, std::span<const double> after);

/// For one more night, given the step times of those before it. It is 0 for fewer than three.
double night_noise_ms(const std::vector<double>& nights);

}  // namespace tracemill::history
