// The small files in which a capture says whose it is and how it was recorded.
#pragma once

#include "stages/captures/candidate.hpp"

namespace tracemill::captures {

/// Marks a profiler_info file that tracemill made up, so that a rerun does not take it for input.
constexpr std::string_view written_by_key = "written_by";
constexpr std::string_view written_by_value = "tracemill";

/// Fills in the rank, device, host and settings, as far as the files give them.
void read_metadata(Candidate& candidate);

/// Reads only the profiler_info and profiler_metadata files, from index `first` on.
void read_settings(Candidate& candidate, std::size_t first);

/// The device that the framework's process used.
std::optional<int> framework_device(const Candidate& candidate);

}  // namespace tracemill::captures
