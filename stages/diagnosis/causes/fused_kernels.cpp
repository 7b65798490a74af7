// The work inside fused kernels. Such a kernel's time after the last arrival is work and transfer
// together, and only like kernels or a recorded transit can tell the two apart.

#include <algorithm>
#include <cmath>

#include <absl/container/flat_hash_map.h>

#include "stages/diagnosis/causes/cause.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// Calls `visit(operations, place)` for each meeting of fused kernels. Like ones have one place.
template <class Visit>
void for_each_fused_meeting(const Observation& seen, Visit visit, bool with_routing = false) {
  const Meetings& meetings = seen.matching.meetings;
  // Dispatch and combine compute next to nothing, and groups differ in their links.
  std::vector<bool> is_left_out;
  is_left_out.reserve(seen.job.types.size());
  for (const OperatorType& type : seen.job.types)
    is_left_out.push_back(!with_routing && hccl::routes_tokens(type.name));
  for (Index meeting = 0; meeting < meetings.size(); ++meeting) {
    const Index first = meetings.operations(meeting).front();
    if (!seen.job.is_fused(first) || seen.layout.slot_of[first] == none ||
        is_left_out[seen.job.operations[first].type])
      continue;
    visit(meetings.operations(meeting),
          std::pair(seen.job.operations[first].step, seen.layout.slot_of[first]));
  }
}

/// If they do not, the quickest member shows what the kernel takes on a healthy device.
bool leave_together(const Observation& seen, std::span<const Index> operations) {
  return std::ranges::all_of(operations, [&](Index index) {
    return std::abs(seen.transfer_of(index) - seen.transfer_of(operations[0])) <= least_wait;
  });
}

using TimesByPlace = absl::flat_hash_map<std::pair<Index, Index>, std::vector<double>>;

}  // namespace

void relieve_fused_kernels_of_culprits(const Observation& seen, Cause& slow_compute) {
  std::vector<const Culprit*> culprit_of(seen.job.ranks.size());
  for (const Culprit& culprit : slow_compute.culprits) culprit_of[culprit.rank] = &culprit;
  const auto excess_share = [&](std::span<const Index> operations) {
    double share = 0;
    for (const Index index : operations) {
      const Operation& operation = seen.job.operations[index];
      const Culprit* culprit = culprit_of[operation.rank];
      if (culprit == nullptr || operation.step == none) continue;
      share = std::fmax(share, culprit->excess[operation.step] / culprit->measured[operation.step]);
    }
    return std::min(share, 1.0);
  };
  TimesByPlace healthy;
  for_each_fused_meeting(seen, [&](std::span<const Index> operations, auto place) {
    if (excess_share(operations) == 0) healthy[place].push_back(seen.transfer_of(operations[0]));
  });
  for (auto& [place, times] : healthy) times = {median(std::move(times))};
  for_each_fused_meeting(seen, [&](std::span<const Index> operations, auto place) {
    const double share = excess_share(operations);
    if (share == 0) return;
    double usual = seen.transfer_of(operations[0]);
    for (const Index index : operations) usual = std::min<double>(usual, seen.transfer_of(index));
    const double transit = seen.job.transit_of(operations[0]);
    if (const auto like = healthy.find(place); like != healthy.end()) {
      usual = like->second[0];
    } else if (transit > 0 && transit < usual && leave_together(seen, operations)) {
      usual -= share * (usual - transit);
    }
    for (const Index index : operations) {
      slow_compute.fused_relief.emplace_back(index, std::max(0.0, seen.transfer_of(index) - usual));
    }
  });
}

void relieve_fused_kernels_of_link(const Observation& seen, Cause& slow_link) {
  const LinkTraffic& link = seen.links.traffic[slow_link.traffic.front()];
  // A kernel that names its group has its traffic on record, and is mended with that.
  const auto crosses_unrecorded = [&](std::span<const Index> operations) {
    const auto is_an_end = [&](Index index) {
      const Operation& operation = seen.job.operations[index];
      return seen.job.groups[operation.group].anonymous &&
             (operation.rank == link.source || operation.rank == link.target);
    };
    return std::ranges::count_if(operations, is_an_end) == 2;
  };
  TimesByPlace healthy;
  const auto note_healthy = [&](std::span<const Index> operations, auto place) {
    if (!crosses_unrecorded(operations)) healthy[place].push_back(seen.transfer_of(operations[0]));
  };
  const auto relieve = [&](std::span<const Index> operations, auto place) {
    if (!crosses_unrecorded(operations)) return;
    const double usual = healthy.contains(place) ? median(healthy[place])
                                                 : seen.transfer_of(operations[0]) *
                                                       link.bandwidth() / link.typical_bandwidth;
    for (const Index index : operations) {
      slow_link.fused_relief.emplace_back(index, std::max(0.0, seen.transfer_of(index) - usual));
    }
  };
  for_each_fused_meeting(seen, note_healthy, true);
  for_each_fused_meeting(seen, relieve, true);
}

void even_out_fused_kernels(const Observation& seen, const Scenario& cured, Cause& imbalance) {
  TimesByPlace like;
  for_each_fused_meeting(seen, [&](std::span<const Index> operations, auto place) {
    for (const Index index : operations) like[place].push_back(cured.transfer[index]);
  });
  for (auto& [place, times] : like) times = {mean(times)};
  for_each_fused_meeting(seen, [&](std::span<const Index> operations, auto place) {
    for (const Index index : operations) {
      imbalance.fused_relief.emplace_back(index, cured.transfer[index] - like[place][0]);
    }
  });
}

}  // namespace tracemill::diagnosis
