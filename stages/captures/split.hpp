// Folders that hold more than one rank's files.
#pragma once

#include <span>
#include <vector>

#include "stages/captures/candidate.hpp"

namespace tracemill::captures {

/// A candidate for each device, with the files that are that device's or are shared.
std::vector<Candidate> split_by_device(Candidate whole);

/// The devices of one process all declare its rank. It stays with the first.
void separate_device_ranks(std::span<Candidate> devices);

/// A candidate for each rank that the names of loose files mention.
std::vector<Candidate> split_by_rank(Candidate loose);

/// Moves the files that lie beside PROF folders to the captures of the ranks in their names.
void hand_out_by_rank(Candidate& loose, std::span<Candidate> below);

}  // namespace tracemill::captures
