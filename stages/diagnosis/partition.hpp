#pragma once

#include <numeric>
#include <vector>

#include "stages/diagnosis/job_model.hpp"

namespace tracemill::diagnosis {

/// Disjoint sets of ranks, each named by its lowest.
class Partition {
 public:
  explicit Partition(std::size_t size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  Index set_of(Index rank) {
    while (parent_[rank] != rank) rank = parent_[rank] = parent_[parent_[rank]];
    return rank;
  }

  /// Returns whether they were apart.
  bool join(Index a, Index b) {
    a = set_of(a);
    b = set_of(b);
    parent_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  std::vector<Index> parent_;
};

}  // namespace tracemill::diagnosis
