#pragma once

#include <optional>
#include <string>

#include "tools/synth/units.hpp"

namespace tracemill::synth {

// Reads `2025-10-09` or `2025-10-09T02:00:00` as time since the epoch.
std::optional<Nanoseconds> parse_utc(const std::string& text);

// `20251009020000`, as in the names of the profiler's files.
std::string compact_utc(Nanoseconds time);

}  // namespace tracemill::synth
