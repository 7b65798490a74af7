#include "stages/diagnosis/replay/replay.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace tracemill::diagnosis {
namespace {

using Kind = Checkpoint::Kind;

constexpr double long_ago = std::numeric_limits<double>::lowest();

/// All ranks go forward together, so a replay uses a stretch of each one's part of some eight paged
/// tables, and the system maps 64 KiB at a time.
constexpr std::uint64_t bytes_in_use_per_rank = 8 * (std::uint64_t{64} << 10);

class Replay {
 public:
  Replay(const Observation& seen, const Dependencies& dependencies, const Scenario& scenario)
      : schedule_(seen.schedule),
        meetings_(seen.matching.meetings),
        dependencies_(dependencies),
        scenario_(scenario),
        recent_(std::bit_ceil(dependencies.longest_queueing)),
        work_done_(schedule_.ranks.size() * recent_),
        times_(dependencies.needs.size()),
        last_arrival_(seen.matching.meetings.size(), long_ago) {
    std::optional<Nanoseconds> origin;  // near enough for doubles to be exact
    for (const RankSchedule& rank : schedule_.ranks) {
      const Nanoseconds start = seen.clocks[ranks_.size()].common(rank.start);
      const bool is_scheduled = rank.first_checkpoint != rank.end_checkpoint;
      if (is_scheduled && !origin) origin = start;
      const double now = is_scheduled ? start - *origin : 0;
      ranks_.push_back(
          {.now = now, .host_step_start = now, .work_done = &work_done_[ranks_.size() * recent_]});
    }
  }

  Outcome outcome() && {
    for (const Run& run : dependencies_.order) {
      for (Index index = run.first; index < run.end; ++index) pass(index, ranks_[run.rank]);
    }
    double total = 0;
    for (const Progress& rank : ranks_) total += rank.now;
    return steps_ == 0 ? Outcome() : Outcome{total / steps_, waiting_ / steps_};
  }

 private:
  struct Progress {
    double now = 0;
    double host_step_start = 0;
    double last_step_end = long_ago;
    /// Waiting in operations that the rank has yet to block on, and when the latest ended.
    double pending_waits = 0;
    double waited_until = long_ago;
    double* work_done = nullptr;  // at each of its recent checkpoints, before any wait there
  };

  double work_before(Index index) const {
    return double{scenario_.compute[index]} + scenario_.idle[index];
  }

  double& work_done_at(Index index, const Progress& rank) const {
    return rank.work_done[index & (recent_ - 1)];
  }

  void pass(Index index, Progress& rank) {
    const Checkpoint& checkpoint = schedule_.checkpoints[index];
    rank.now += work_before(index) + checkpoint.delay;
    const double host_work = scenario_.host_ready.empty() ? 0 : scenario_.host_ready[index];
    const double host_ready = rank.host_step_start + host_work;
    if (host_work > 0) rank.now = std::max(rank.now, host_ready);
    work_done_at(index, rank) = rank.now;
    switch (checkpoint.kind) {
      case Kind::operation_start:
        return start(checkpoint.operation, rank, host_work > 0 ? host_ready : long_ago);
      case Kind::operation_end:
        return end(checkpoint, rank);
      case Kind::step_end:
        return end_step(checkpoint, host_ready, rank);
    }
  }

  void start(Index operation, const Progress& rank, double launched) {
    double issued = rank.now;
    const Needs& needs = dependencies_.needs[operation];
    if (needs.issue_checkpoint != none) {
      issued = work_done_at(needs.issue_checkpoint, rank) -
               work_before(needs.issue_checkpoint) * (1 - needs.issue_share);
    }
    const double stream_free = needs.previous == none ? long_ago : times_[needs.previous];
    times_[operation] = std::max({issued, launched, stream_free});
    for (const Index meeting : meetings_.meetings_of(operation)) {
      last_arrival_[meeting] = std::max(last_arrival_[meeting], times_[operation]);
    }
  }

  void end(const Checkpoint& checkpoint, Progress& rank) {
    const Index operation = checkpoint.operation;
    double& time = times_[operation];
    const double waits_from = std::max({time, rank.now, rank.waited_until});
    if (dependencies_.needs[operation].all_members) {
      for (const Index meeting : meetings_.meetings_of(operation)) {
        time = std::max(time, last_arrival_[meeting]);
      }
    }
    if (!scenario_.stalled.empty()) time += scenario_.stalled[operation];
    rank.pending_waits += std::max(0.0, time - waits_from);
    rank.waited_until = std::max(rank.waited_until, time);
    time += scenario_.transfer[operation];
    if (!checkpoint.blocked) return;
    waiting_ += std::min(std::exchange(rank.pending_waits, 0), std::max(0.0, time - rank.now));
    rank.now = std::max(rank.now, time);
  }

  void end_step(const Checkpoint& checkpoint, double host_done, Progress& rank) {
    const double awaited[] = {rank.now, rank.last_step_end, long_ago};
    rank.host_step_start = std::max(host_done, awaited[static_cast<int>(checkpoint.host_lead)]);
    rank.last_step_end = rank.now;
    ++steps_;
  }

  const Schedule& schedule_;
  const Meetings& meetings_;
  const Dependencies& dependencies_;
  const Scenario& scenario_;
  std::vector<Progress> ranks_;
  std::size_t recent_;  // how many checkpoints a rank remembers; a power of two
  PagedVector<double> work_done_;
  PagedVector<double> times_;         // for each operation its start, and later its end
  PagedVector<double> last_arrival_;  // for each meeting
  double waiting_ = 0;
  int steps_ = 0;
};

}  // namespace

Scenario Scenario::as_observed(const Observation& seen) {
  const PagedVector<Checkpoint>& checkpoints = seen.schedule.checkpoints;
  Scenario scenario;
  scenario.compute.reserve(checkpoints.size());
  scenario.idle.reserve(checkpoints.size());
  for (const Checkpoint& checkpoint : checkpoints) {
    scenario.compute.push_back(checkpoint.compute);
    scenario.idle.push_back(checkpoint.idle);
  }
  scenario.transfer.reserve(seen.job.operations.size());
  for (Index index = 0; index < seen.job.operations.size(); ++index) {
    scenario.transfer.push_back(seen.transfer_of(index));
  }
  scenario.stalled.assign(seen.waits.stalled.begin(), seen.waits.stalled.end());
  return scenario;
}

void shrink(std::span<float> durations, double amount, double total) {
  if (!(total > 0)) return;
  const auto scale = static_cast<float>(std::max(0.0, 1 - amount / total));
  for (float& duration : durations) duration *= scale;
}

void remove_from_longest(std::span<float> durations, double amount) {
  if (!(amount > 0)) return;
  std::vector<float*> longest_first;
  longest_first.reserve(durations.size());
  for (float& duration : durations) longest_first.push_back(&duration);
  std::ranges::stable_sort(longest_first, [](float* a, float* b) { return *a > *b; });
  for (float* duration : longest_first) {
    const double removed = std::min<double>(*duration, amount);
    *duration -= static_cast<float>(removed);
    amount -= removed;
  }
}

class Replayer::Turn {
 public:
  explicit Turn(const Replayer& replayer) : replayer_(replayer) {
    std::unique_lock lock(replayer.mutex_);
    replayer.turn_ended_.wait(lock, [&] { return replayer.free_turns_ > 0; });
    --replayer.free_turns_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock(replayer_.mutex_);
    ++replayer_.free_turns_;
    replayer_.turn_ended_.notify_one();
  }

 private:
  const Replayer& replayer_;
};

Replayer::Replayer(const Observation& seen, std::uint64_t memory_budget)
    : seen_(seen),
      dependencies_(find_dependencies(seen)),
      free_turns_(std::max<std::uint64_t>(
          1, memory_budget / bytes_in_use_per_rank / (seen.job.ranks.size() + 1))) {}

Outcome Replayer::operator()(const Scenario& scenario) const {
  const Turn turn(*this);
  return Replay(seen_, dependencies_, scenario).outcome();
}

}  // namespace tracemill::diagnosis
