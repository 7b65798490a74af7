// What slow links do to the collectives that cross them.
#pragma once

#include <span>
#include <vector>

#include "stages/diagnosis/observation/observation.hpp"

namespace tracemill::diagnosis {

/// A collective takes as long as its slowest link, so mending one gains only until the next.
class LinkRepair {
 public:
  explicit LinkRepair(const Observation& seen);

  /// Shortens `transfers`, one for each operation, as if that traffic had the typical bandwidth.
  void mend(std::span<const Index> traffic, std::span<float> transfers) const;

 private:
  /// For each route, the time of its slowest link as a share of its operations' transfer time.
  std::vector<double> bottlenecks(std::span<const Index> mended) const;

  const Observation& seen_;
  const Links& links_;
  // A route is one rank's operations of one type in one group.
  std::vector<Index> route_of_traffic_;
  PagedVector<Index> route_of_operation_;  // `none` if no traffic is reported for it
  std::vector<double> route_transfer_ms_;
};

}  // namespace tracemill::diagnosis
