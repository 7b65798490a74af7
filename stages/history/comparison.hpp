// Judges a run against those before it. docs/nightly.md has the method.
#pragma once

#include <span>
#include <string>

#include "stages/history/regression.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {

constexpr double default_threshold_pct = 2;

/// How many earlier nights are worth passing to `judge`.
constexpr std::size_t nights_remembered = 30;

/// `earlier` is oldest first. Failed nights in it are ignored.
Regression judge(std::span<const Night> earlier, const Night& tonight, double threshold_pct);

/// How the rank count or the parallel layout differs; empty if they do not. Ranks that are
/// incomplete in either run are no evidence of a difference.
std::string shape_difference(const RunProfile& before, const RunProfile& after);

}  // namespace tracemill::history
