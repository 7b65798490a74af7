// The traffic between ranks, each link's measured against that of like links.
#pragma once

#include <string_view>
#include <vector>

#include "stages/diagnosis/observation/job_model.hpp"

namespace tracemill::diagnosis {

/// What one rank reports of one link, for one type of operator in one group. The bandwidths are in
/// GB/s, which is MB/ms.
struct LinkTraffic {
  Index reporter = 0;
  Index group = 0;
  Index type = 0;
  Index source = 0;  // ranks
  Index target = 0;
  std::string_view transport;
  double megabytes = 0;
  double transit_ms = 0;
  int calls = 0;

  double typical_bandwidth = 0;  // 0 without like links
  bool slow = false;

  double bandwidth() const { return megabytes / transit_ms; }
  double typical_ms() const { return megabytes / typical_bandwidth; }
};

struct Links {
  std::vector<LinkTraffic> traffic;
  /// Ranks that report a link whose other end is not among the captures.
  std::vector<Index> with_unknown_ends;
};

Links measure_links(const JobModel& job);

}  // namespace tracemill::diagnosis
