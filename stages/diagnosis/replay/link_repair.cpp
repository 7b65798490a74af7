#include "stages/diagnosis/replay/link_repair.hpp"

#include <algorithm>
#include <tuple>

#include <absl/container/flat_hash_map.h>

namespace tracemill::diagnosis {

LinkRepair::LinkRepair(const Observation& seen) : seen_(seen), links_(seen.links) {
  absl::flat_hash_map<std::tuple<Index, Index, Index>, Index> routes;
  for (const LinkTraffic& link : links_.traffic) {
    const Index next = routes.size();
    route_of_traffic_.push_back(
        routes.try_emplace({link.reporter, link.group, link.type}, next).first->second);
  }
  route_transfer_ms_.resize(routes.size());
  route_of_operation_.resize(seen.job.operations.size(), none);
  for (Index index = 0; index < seen.job.operations.size(); ++index) {
    const Operation& operation = seen.job.operations[index];
    const auto route = routes.find({operation.rank, operation.group, operation.type});
    if (route == routes.end()) continue;
    route_of_operation_[index] = route->second;
    route_transfer_ms_[route->second] += seen.transfer_of(index) / ns_per_ms;
  }
}

std::vector<double> LinkRepair::bottlenecks(std::span<const Index> mended) const {
  std::vector<double> times;
  times.reserve(links_.traffic.size());
  for (const LinkTraffic& link : links_.traffic) times.push_back(link.transit_ms);
  for (const Index index : mended) times[index] = links_.traffic[index].typical_ms();
  std::vector<double> shares(route_transfer_ms_.size());
  for (Index index = 0; index < times.size(); ++index) {
    const Index route = route_of_traffic_[index];
    if (route_transfer_ms_[route] <= 0) continue;
    shares[route] = std::max(shares[route], times[index] / route_transfer_ms_[route]);
  }
  return shares;
}

void LinkRepair::mend(std::span<const Index> traffic, std::span<float> transfers) const {
  if (traffic.empty()) return;
  const std::vector<double> before = bottlenecks({});
  const std::vector<double> after = bottlenecks(traffic);
  const auto shorten = [&](std::span<const Index> operations) {
    double was = 0;
    double is = 0;
    for (const Index operation : operations) {
      const Index route = route_of_operation_[operation];
      if (route == none) continue;
      was = std::max(was, before[route]);
      is = std::max(is, after[route]);
    }
    if (is >= was) return;
    // A link can account for less than the transfer, or for more if it has parallel channels.
    const auto scale = static_cast<float>(std::max(1 - (was - is), is / was));
    for (const Index operation : operations) transfers[operation] *= scale;
  };
  const Meetings& meetings = seen_.matching.meetings;
  for (Index meeting = 0; meeting < meetings.size(); ++meeting) {
    shorten(meetings.operations(meeting));
  }
  for (Index operation = 0; operation < transfers.size(); ++operation) {
    if (meetings.meeting_of(operation) == none) shorten({&operation, 1});
  }
}

}  // namespace tracemill::diagnosis
