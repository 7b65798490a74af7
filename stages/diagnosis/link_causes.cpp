#include "stages/diagnosis/link_causes.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <absl/container/flat_hash_map.h>

namespace tracemill::diagnosis {

std::vector<Cause> find_slow_links(const JobModel& job, const Links& links) {
  struct Suspect {
    Cause cause{CauseKind::slow_link};
    double lost_ms = 0;
  };
  std::map<std::pair<Index, Index>, Suspect> by_ends;
  for (Index index = 0; index < links.traffic.size(); ++index) {
    const LinkTraffic& link = links.traffic[index];
    if (!link.slow) continue;
    Suspect& suspect = by_ends[std::minmax(link.source, link.target)];
    suspect.cause.traffic.push_back(index);
    suspect.lost_ms += link.transit_ms - link.typical_ms();
  }
  const double least_ms = least_cost_share * job.step_time_ns * job.steps.size() / ns_per_ms;
  std::vector<Suspect*> suspects;
  for (auto& [ends, suspect] : by_ends) {
    if (suspect.lost_ms >= least_ms) suspects.push_back(&suspect);
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::lost_ms);
  std::vector<Cause> causes;
  causes.reserve(suspects.size());
  for (Suspect* suspect : suspects) causes.push_back(std::move(suspect->cause));
  return causes;
}

LinkRepair::LinkRepair(const Observation& seen, const Links& links) : seen_(seen), links_(links) {
  absl::flat_hash_map<std::tuple<Index, Index, Index>, Index> routes;
  for (const LinkTraffic& link : links.traffic) {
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
    route_transfer_ms_[route->second] +=
        (operation.end - operation.start - seen.waits.waited[index]) / ns_per_ms;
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

void LinkRepair::mend(std::span<const Index> traffic, std::vector<float>& transfers) const {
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
