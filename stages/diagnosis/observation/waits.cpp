#include "stages/diagnosis/observation/waits.hpp"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// Errors in the clock offsets can make a brief collective seem to end before its last arrival.
constexpr Nanoseconds clock_error = 200'000;

/// A collective has overheads that its recorded transit leaves out. With every member in sight, it
/// has stalled only if it takes this many times its transit, and this much more.
constexpr double gross_factor = 10;
constexpr Nanoseconds gross_margin = 5'000'000;
/// With members out of sight, the same for an ordinary wait.
constexpr double overhead_factor = 1.25;
constexpr Nanoseconds overhead_margin = 50'000;
/// Most of a stage's sends and receives wait, but few of a healthy job's collectives.
constexpr double quick_transfer_percentile = 10;
constexpr double quick_collective_percentile = 25;

void measure_waits(const JobModel& job, const Meetings& meetings, const Clocks& clocks,
                   Waits& waits) {
  const auto common_start = [&](Index index) {
    return clocks[job.operations[index].rank].common(job.operations[index].start);
  };
  for (Index meeting = 0; meeting < meetings.size(); ++meeting) {
    const Index last = std::ranges::max(meetings.operations(meeting), {}, common_start);
    waits.last_arrival.push_back(last);
    for (const Index index : meetings.operations(meeting)) {
      const Nanoseconds until_last = common_start(last) - common_start(index);
      const Nanoseconds duration = job.operations[index].end - job.operations[index].start;
      // A buffered send, or the root of a broadcast, leaves without the others.
      if (until_last > duration + clock_error) continue;
      waits.waited[index] = std::max(waits.waited[index], std::min(until_last, duration));
      waits.needs_all[index] = true;
    }
  }
}

/// Finds the time after the last seen arrival that is not transfer.
class StallFinder {
 public:
  StallFinder(const JobModel& job, const Layout& layout, const Census& census,
              const Meetings& meetings, Waits& waits)
      : job_(job), layout_(layout), census_(census), meetings_(meetings), waits_(waits) {
    if (!census.lacks_ranks) return;
    find_quickest();
    find_unseen_paces();
  }

  void find() {
    for (Index meeting = 0; meeting < meetings_.size(); ++meeting) {
      judge(meetings_.operations(meeting));
    }
    for (Index index = 0; index < job_.operations.size(); ++index) {
      if (meetings_.meeting_of(index) == none) judge({&index, 1});
    }
  }

 private:
  enum class Sort : std::uint8_t { transfer, collective, kernel_across_hosts, routing };
  /// A stage's sends and receives all carry about the same; collectives are alike by their slot.
  using Likeness = std::pair<Sort, Index>;

  Likeness likeness_of(Index index) const {
    const Operation& operation = job_.operations[index];
    if (job_.groups[operation.group].point_to_point) {
      return {Sort::transfer, layout_.peer_set_of[operation.rank]};
    }
    // Dispatch and combine move the same tokens there and back, and compute next to nothing.
    if (job_.is_fused(index) && operation.step != none &&
        hccl::routes_tokens(job_.types[operation.type].name)) {
      return {Sort::routing, operation.rank * job_.steps.size() + operation.step};
    }
    const bool is_far = job_.is_fused(index) && census_.tensor_groups[operation.rank].spans_hosts;
    return {is_far ? Sort::kernel_across_hosts : Sort::collective, layout_.slot_of[index]};
  }

  void find_quickest() {
    absl::flat_hash_map<Likeness, std::vector<double>> rests;
    for (Index index = 0; index < job_.operations.size(); ++index) {
      rests[likeness_of(index)].push_back(rest_of(index));
    }
    for (auto& [likeness, values] : rests) {
      const bool most_wait = likeness.first == Sort::transfer || likeness.first == Sort::routing;
      quickest_[likeness] = percentile(
          std::move(values), most_wait ? quick_transfer_percentile : quick_collective_percentile);
    }
  }

  void find_unseen_paces() {
    absl::flat_hash_map<Index, std::vector<double>> paces;
    for (Index index = 0; index < job_.operations.size(); ++index) {
      const Operation& operation = job_.operations[index];
      const Nanoseconds transit = job_.transit_of(index);
      if (transit > 0 && has_unseen_crossing(operation)) {
        paces[operation.group].push_back(1.0 * rest_of(index) / transit);
      }
    }
    for (auto& [group, values] : paces) {
      unseen_pace_[group] =
          std::max(1.0, percentile(std::move(values), quick_collective_percentile));
    }
  }

  /// Whether the group's link between hosts, which sets its pace, is on no captured rank's record.
  bool has_unseen_crossing(const Operation& operation) const {
    const TensorGroup& group = census_.tensor_groups[operation.rank];
    const auto is_local = [&](Index rank) {
      return job_.ranks[rank].host() == job_.ranks[operation.rank].host();
    };
    return census_.groups[operation.group].role == "tp" && group.spans_hosts &&
           std::ranges::all_of(group.captured, is_local);
  }

  Nanoseconds rest_of(Index index) const {
    return job_.operations[index].end - job_.operations[index].start - waits_.waited[index];
  }

  void judge(std::span<const Index> operations) {
    const Index first = operations.front();
    const Index group = job_.operations[first].group;
    Nanoseconds rest = rest_of(first);
    Nanoseconds transit = 0;
    for (const Index index : operations) {
      rest = std::min(rest, rest_of(index));
      if (!job_.is_fused(index)) transit = std::max(transit, job_.transit_of(index));
    }
    const bool is_whole = job_.groups[group].point_to_point
                              ? operations.size() > 1 || !census_.lacks_ranks
                              : !census_.groups[group].may_lack_members;
    if (is_whole) {
      if (transit == 0 || rest <= gross_factor * transit + gross_margin) return;
    } else {
      if (transit == 0 && layout_.slot_of[first] == none) return;
      if (unseen_pace_.contains(group)) transit = std::llround(transit * unseen_pace_.at(group));
      if (transit == 0) transit = std::llround(quickest_.at(likeness_of(first)));
      if (rest <= overhead_factor * transit + overhead_margin) return;
    }
    waits_.stalled.resize(job_.operations.size());
    for (const Index index : operations) waits_.stalled[index] = rest - transit;
  }

  const JobModel& job_;
  const Layout& layout_;
  const Census& census_;
  const Meetings& meetings_;
  Waits& waits_;
  absl::flat_hash_map<Likeness, double> quickest_;
  absl::flat_hash_map<Index, double> unseen_pace_;  // by group: its quick calls over their transits
};

}  // namespace

Waits find_waits(const JobModel& job, const Layout& layout, const Census& census,
                 const Meetings& meetings, const Clocks& clocks) {
  Waits waits{.waited = PagedVector<Nanoseconds>(job.operations.size()),
              .needs_all = std::vector<bool>(job.operations.size())};
  measure_waits(job, meetings, clocks, waits);
  StallFinder(job, layout, census, meetings, waits).find();
  return waits;
}

}  // namespace tracemill::diagnosis
