// The captures as one job.
#pragma once

#include <span>
#include <vector>

#include "tracemill/discovery.hpp"

namespace tracemill::captures {

/// What Capture::rank holds until a capture that declares none is given one.
constexpr int no_rank = -1;

/// Gives each capture without a rank the lowest free one, in the order given.
void assign_free_ranks(std::span<FoundCapture> captures);

/// Of the captures of one rank, marks all but the newest. They must be sorted by rank.
void supersede_older_captures(std::span<FoundCapture> captures);

/// Those below a declared world size, or between two captures. They must be sorted by rank.
std::vector<int> missing_ranks(std::span<const FoundCapture> captures);

}  // namespace tracemill::captures
