#include "stages/diagnosis/replay.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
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

/// How many members of each meeting the schedule holds.
std::vector<int> count_members(const Observation& seen) {
  std::vector<int> members(seen.matching.meetings.size());
  for (const Checkpoint& checkpoint : seen.schedule.checkpoints) {
    if (checkpoint.kind != Kind::operation_start) continue;
    const Index meeting = seen.matching.meetings.meeting_of(checkpoint.operation);
    if (meeting != none) ++members[meeting];
  }
  return members;
}

}  // namespace

Scenario Scenario::as_observed(const Observation& seen) {
  Scenario scenario;
  scenario.compute.reserve(seen.schedule.checkpoints.size());
  scenario.idle.reserve(seen.schedule.checkpoints.size());
  for (const Checkpoint& checkpoint : seen.schedule.checkpoints) {
    scenario.compute.push_back(checkpoint.compute);
    scenario.idle.push_back(checkpoint.idle);
  }
  scenario.transfer.reserve(seen.job.operations.size());
  for (Index index = 0; index < seen.job.operations.size(); ++index) {
    const Operation& operation = seen.job.operations[index];
    scenario.transfer.push_back(operation.end - operation.start - seen.waits.waited[index]);
  }
  return scenario;
}

Replay::Replay(const Observation& seen) : seen_(seen) {
  dependencies_.reserve(seen.job.operations.size());
  for (const Rank& rank : seen.job.ranks) find_dependencies(rank);
  find_order();
}

void Replay::find_dependencies(const Rank& rank) {
  const std::vector<Operation>& operations = seen_.job.operations;
  const bool one_stream = has_one_stream(seen_.job.operations_of(rank));
  const Nanoseconds start = seen_.schedule.ranks[&rank - seen_.job.ranks.data()].start;
  absl::flat_hash_map<Index, Index> latest_on_stream;
  for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
    const Operation& operation = operations[index];
    Dependencies& needs = dependencies_.emplace_back();
    needs.meeting = seen_.matching.meetings.meeting_of(index);
    needs.needs_all = seen_.waits.needs_all[index];
    if (operation.start < start) continue;
    Index& latest =
        latest_on_stream.try_emplace(one_stream ? 0 : operation.group, none).first->second;
    if (latest != none && operations[latest].end <= operation.start) {
      needs.previous = latest;
      needs.queued = operation.start - operations[latest].end <= queue_gap &&
                     seen_.waits.waited[index] > least_wait;
    }
    latest = index;
  }
}

void Replay::find_order() {
  const Schedule& schedule = seen_.schedule;
  std::vector<int> absent = count_members(seen_);
  std::vector<std::vector<Index>> held_by(absent.size());
  std::set<std::pair<Nanoseconds, Index>> held;  // when the rank did go on, and the rank
  std::vector<Index> next;
  std::vector<Index> ready;
  for (const RankSchedule& rank : schedule.ranks) {
    ready.push_back(next.size());
    next.push_back(rank.first_checkpoint);
  }
  const auto operation_at = [&](Index rank) { return schedule.checkpoints[next[rank]].operation; };
  const auto hold_of = [&](Index rank) {
    return std::pair(seen_.job.operations[operation_at(rank)].end - seen_.clocks.offsets[rank],
                     rank);
  };
  const auto release = [&](Index rank) {
    held.erase(hold_of(rank));
    ready.push_back(rank);
  };

  while (!ready.empty() || !held.empty()) {
    if (ready.empty()) {
      // Only wrong matches make a cycle. Break it where the capture shows the earliest progress.
      const Index rank = held.begin()->second;
      Dependencies& needs = dependencies_[operation_at(rank)];
      needs.needs_all = false;
      std::erase(held_by[needs.meeting], rank);
      release(rank);
    }
    const Index rank = ready.back();
    ready.pop_back();
    const Index first = next[rank];
    for (; next[rank] < schedule.ranks[rank].end_checkpoint; ++next[rank]) {
      const Kind kind = schedule.checkpoints[next[rank]].kind;
      if (kind == Kind::step_end) continue;
      const Dependencies& needs = dependencies_[operation_at(rank)];
      if (needs.meeting == none) continue;
      if (kind == Kind::operation_start && --absent[needs.meeting] == 0) {
        for (const Index waiter : std::exchange(held_by[needs.meeting], {})) release(waiter);
      } else if (kind == Kind::operation_end && needs.needs_all && absent[needs.meeting] > 0) {
        held_by[needs.meeting].push_back(rank);
        held.insert(hold_of(rank));
        break;
      }
    }
    order_.push_back({rank, first, next[rank]});
  }
}

double Replay::step_time_ns(const Scenario& scenario) const {
  const Schedule& schedule = seen_.schedule;
  std::vector<double> reached;  // by each rank, since an origin that keeps doubles exact
  std::optional<Nanoseconds> origin;
  int steps = 0;
  for (const RankSchedule& rank : schedule.ranks) {
    const Nanoseconds start = rank.start - seen_.clocks.offsets[reached.size()];
    const bool is_scheduled = rank.first_checkpoint != rank.end_checkpoint;
    if (is_scheduled && !origin) origin = start;
    reached.push_back(is_scheduled ? start - *origin : 0);
    steps += std::ranges::count(rank.steps, false, &StepSchedule::empty);
  }
  std::vector<double> times(dependencies_.size());  // an operation's start, and then its end
  std::vector<double> last_arrival(seen_.matching.meetings.size(),
                                   std::numeric_limits<double>::lowest());

  for (const Run& run : order_) {
    double now = reached[run.rank];
    for (Index index = run.first; index < run.end; ++index) {
      const Checkpoint& checkpoint = schedule.checkpoints[index];
      now += double{scenario.compute[index]} + scenario.idle[index] + checkpoint.delay;
      if (checkpoint.kind == Kind::step_end) continue;
      const Dependencies& needs = dependencies_[checkpoint.operation];
      double& time = times[checkpoint.operation];
      if (checkpoint.kind == Kind::operation_start) {
        const double stream_free = needs.previous == none ? now : times[needs.previous];
        time = needs.queued ? stream_free : std::max(now, stream_free);
        if (needs.meeting == none) continue;
        last_arrival[needs.meeting] = std::max(last_arrival[needs.meeting], time);
      } else {
        if (needs.needs_all) time = last_arrival[needs.meeting];
        time += scenario.transfer[checkpoint.operation];
        if (checkpoint.blocked) now = std::max(now, time);
      }
    }
    reached[run.rank] = now;
  }
  return steps == 0 ? 0 : std::accumulate(reached.begin(), reached.end(), 0.0) / steps;
}

}  // namespace tracemill::diagnosis
