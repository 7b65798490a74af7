// What the shapes of kernels' inputs say of the work that peers were given, apart from their speed.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "stages/diagnosis/observation/layout.hpp"

namespace tracemill::diagnosis {

enum class Shapes { unknown, equal, unequal };

struct PeerWork {
  /// Between the peers and between their steps.
  Shapes shapes = Shapes::unknown;
  /// Whether their times differ mostly in kernels whose work depends on the data, whatever their
  /// shapes: attention over packed sequences, and experts' products.
  bool depends_on_data = false;

  std::vector<double> fixed_work_ns;  // for each peer, a step's time in all other kernels

  struct Pace {
    double slowness = 1;  // its time at equal shapes, as a multiple of the typical peer's
    double coverage = 0;  // the share of its compute that could be compared so
  };
  std::vector<Pace> paces;  // for each peer, if shapes are unequal
};

PeerWork compare_work(const JobModel& job, const RankSet& peers);

}  // namespace tracemill::diagnosis
