// Cuts peers' steps at the collectives that they all stop for. Between two of those the slowest
// rank sets the pace, so that is where work must be even; a whole step can be even while no part
// is.
#pragma once

#include <span>
#include <vector>

#include "stages/diagnosis/observation/observation.hpp"

namespace tracemill::diagnosis {

/// Consecutive checkpoints of one rank.
struct Piece {
  Index first = 0;
  Index end = 0;

  /// `durations` has one for each checkpoint.
  std::span<float> of(std::span<float> durations) const {
    return durations.subspan(first, end - first);
  }
  double sum(std::span<const float> durations) const;
};

/// The same part of the same step, on each of some peers.
struct Segment {
  Index step = 0;
  Index slot = none;  // of the operation that ends it; `none` for a step's last
  std::vector<Piece> pieces;

  /// Of each piece.
  std::vector<double> sums(std::span<const float> durations) const;
};

struct PeerSegments {
  RankSet ranks;  // those of the peers whose time is fully known
  std::vector<Segment> segments;
};

using Segments = std::vector<PeerSegments>;  // one for each set of peers

Segments cut_into_segments(const Observation& seen);

}  // namespace tracemill::diagnosis
