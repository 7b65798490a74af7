// What shows only over many nights.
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

}  // namespace tracemill::history
