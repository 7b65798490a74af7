#include "stages/diagnosis/replay/dependencies.hpp"

#include <algorithm>
#include <set>

#include <absl/container/flat_hash_map.h>

namespace tracemill::diagnosis {
namespace {

using Kind = Checkpoint::Kind;

/// An operation that starts this soon after the previous one ends was queued behind it.
constexpr Nanoseconds queue_gap = 20'000;

/// Operations that never overlap are taken to share a stream. Otherwise each group has its own.
bool has_one_stream(std::span<const Operation> operations) {
  const auto overlap = [](const Operation& a, const Operation& b) { return b.start < a.end; };
  return std::ranges::adjacent_find(operations, overlap) == operations.end();
}

void follow_streams(const Observation& seen, Index rank_index, PagedVector<Needs>& all_needs) {
  const PagedVector<Operation>& operations = seen.job.operations;
  const Rank& rank = seen.job.ranks[rank_index];
  const bool one_stream = has_one_stream(seen.job.operations_of(rank));
  absl::flat_hash_map<Index, Index> latest_on_stream;
  for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
    const Operation& operation = operations[index];
    Needs& needs = all_needs[index];
    needs.all_members = seen.waits.needs_all[index];
    if (operation.start < seen.schedule.ranks[rank_index].start) continue;
    const Index stream = one_stream ? 0 : operation.group;
    Index& latest = latest_on_stream.try_emplace(stream, none).first->second;
    if (latest != none && operations[latest].end <= operation.start) needs.previous = latest;
    latest = index;
  }
}

/// Peers issue the operation of one slot at the same point of its compute. Queueing can only
/// make one start later, so the earliest start among them shows where that point is.
class IssuePoints {
 public:
  IssuePoints(const Observation& seen, const RankSet& peers) : seen_(seen), peers_(peers) {
    for_each_start([&](const Start& start) {
      const double share = start.compute_so_far.back() / start.step.compute;
      double& earliest = earliest_.try_emplace(start.slot, share).first->second;
      earliest = std::min(earliest, share);
    });
  }

  void place_queued(PagedVector<Needs>& all_needs) const {
    const PagedVector<Operation>& operations = seen_.job.operations;
    for_each_start([&](const Start& start) {
      Needs& needs = all_needs[start.operation];
      if (needs.previous == none ||
          operations[start.operation].start - operations[needs.previous].end > queue_gap) {
        return;
      }
      const std::vector<double>& so_far = start.compute_so_far;
      const double issue = std::min(earliest_.at(start.slot) * start.step.compute, so_far.back());
      const auto reached = std::ranges::lower_bound(so_far, issue);
      needs.issue_checkpoint = start.step.first_checkpoint + (reached - so_far.begin());
      const double compute = seen_.schedule.checkpoints[needs.issue_checkpoint].compute;
      needs.issue_share = compute > 0 ? static_cast<float>(1 - (*reached - issue) / compute) : 1;
    });
  }

 private:
  struct Start {
    Index operation;
    Index slot;
    const StepSchedule& step;
    const std::vector<double>& compute_so_far;  // at each checkpoint of the step, up to this one
  };

  template <class Visit>
  void for_each_start(Visit visit) const {
    std::vector<double> so_far;
    for (const Index rank : peers_) {
      if (seen_.schedule.ranks[rank].estimated || seen_.job.ranks[rank].incomplete) continue;
      for (const StepSchedule& step : seen_.schedule.ranks[rank].steps) {
        if (step.compute <= 0) continue;
        so_far.clear();
        for (Index index = step.first_checkpoint; index < step.end_checkpoint; ++index) {
          const Checkpoint& checkpoint = seen_.schedule.checkpoints[index];
          so_far.push_back((so_far.empty() ? 0 : so_far.back()) + checkpoint.compute);
          if (checkpoint.kind != Kind::operation_start) continue;
          const Index slot = seen_.layout.slot_of[checkpoint.operation];
          if (slot != none) visit(Start{checkpoint.operation, slot, step, so_far});
        }
      }
    }
  }

  const Observation& seen_;
  const RankSet& peers_;
  absl::flat_hash_map<Index, double> earliest_;  // by slot
};

/// Takes each rank as far as it can go, until it needs a meeting that someone has yet to reach.
class Ordering {
 public:
  Ordering(const Observation& seen, PagedVector<Needs>& needs)
      : seen_(seen),
        needs_(needs),
        absent_(seen.matching.meetings.size()),
        held_by_(absent_.size()) {
    for (const Checkpoint& checkpoint : seen.schedule.checkpoints) {
      if (checkpoint.kind != Kind::operation_start) continue;
      for (const Index meeting : meetings_at(checkpoint)) ++absent_[meeting];
    }
    for (const RankSchedule& rank : seen.schedule.ranks) {
      ready_.push_back(next_.size());
      next_.push_back(rank.first_checkpoint);
    }
  }

  PagedVector<Run> find() && {
    PagedVector<Run> order;
    while (!ready_.empty() || !held_.empty()) {
      if (ready_.empty()) break_cycle();
      const Index rank = ready_.back();
      ready_.pop_back();
      const Index first = next_[rank];
      while (next_[rank] < seen_.schedule.ranks[rank].end_checkpoint && passes(rank)) ++next_[rank];
      order.push_back({rank, first, next_[rank]});
    }
    return order;
  }

 private:
  const Checkpoint& next_of(Index rank) const { return seen_.schedule.checkpoints[next_[rank]]; }

  std::pair<Nanoseconds, Index> hold_of(Index rank) const {
    return {seen_.clocks[rank].common(seen_.job.operations[next_of(rank).operation].end), rank};
  }

  std::span<const Index> meetings_at(const Checkpoint& checkpoint) const {
    return seen_.matching.meetings.meetings_of(checkpoint.operation);
  }

  bool passes(Index rank) {
    const Checkpoint& checkpoint = next_of(rank);
    if (checkpoint.kind == Kind::step_end) return true;
    for (const Index meeting : meetings_at(checkpoint)) {
      if (checkpoint.kind == Kind::operation_start) {
        if (--absent_[meeting] > 0) continue;
        for (const Index waiter : std::exchange(held_by_[meeting], {})) release(waiter);
      } else if (needs_[checkpoint.operation].all_members && absent_[meeting] > 0) {
        held_by_[meeting].push_back(rank);
        held_.insert(hold_of(rank));
        return false;
      }
    }
    return true;
  }

  void release(Index rank) {
    held_.erase(hold_of(rank));
    ready_.push_back(rank);
  }

  /// Only wrong matches make a cycle. The rank that went on first cannot have needed the others.
  void break_cycle() {
    const Index rank = held_.begin()->second;
    needs_[next_of(rank).operation].all_members = false;
    for (const Index meeting : meetings_at(next_of(rank))) std::erase(held_by_[meeting], rank);
    release(rank);
  }

  const Observation& seen_;
  PagedVector<Needs>& needs_;
  PagedVector<int> absent_;                       // for each meeting, members yet to reach it
  PagedVector<std::vector<Index>> held_by_;       // for each meeting, the ranks that it holds
  std::set<std::pair<Nanoseconds, Index>> held_;  // when the rank did go on, and the rank
  std::vector<Index> next_;                       // each rank's next checkpoint
  std::vector<Index> ready_;
};

Index longest_queueing(const Schedule& schedule, std::span<const Needs> needs) {
  Index longest = 1;
  for (Index index = 0; index < schedule.checkpoints.size(); ++index) {
    const Checkpoint& checkpoint = schedule.checkpoints[index];
    if (checkpoint.kind != Kind::operation_start) continue;
    const Index issue = needs[checkpoint.operation].issue_checkpoint;
    if (issue != none) longest = std::max(longest, index - issue + 1);
  }
  return longest;
}

}  // namespace

Dependencies find_dependencies(const Observation& seen) {
  PagedVector<Needs> needs(seen.job.operations.size());
  for (Index rank = 0; rank < seen.job.ranks.size(); ++rank) follow_streams(seen, rank, needs);
  for (const RankSet& peers : seen.layout.peer_sets) IssuePoints(seen, peers).place_queued(needs);
  PagedVector<Run> order = Ordering(seen, needs).find();
  const Index queueing = longest_queueing(seen.schedule, needs);
  return {std::move(needs), std::move(order), queueing};
}

}  // namespace tracemill::diagnosis
