#include "stages/diagnosis/observation/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace tracemill::diagnosis {
namespace {

using Kind = Checkpoint::Kind;

/// Kernels that fill less than this share of a wait do not interrupt it.
constexpr double most_compute_in_wait = 0.05;
/// Of the step time.
constexpr double long_pause_share = 0.01;
/// How many times the first step's operations the last must hold to show a backlog.
constexpr int blurred_ratio = 2;

/// The time that leads up to a checkpoint.
struct Stretch {
  Nanoseconds end = 0;
  Kind kind = Kind::step_end;
  Index operation = none;

  Index step = 0;
  bool left_out = false;  // it lies before `step`, in one that was not chosen
  Nanoseconds length = 0;
  /// Of the operations under way, the one to charge: a fused one, or the first to transfer.
  Index holder = none;
  Nanoseconds transfer_start = 0;  // the holder's
  std::uint32_t kernels = 0;
  double compute = 0;
  double tail = 0;  // after the last kernel

  bool communicating() const { return holder != none; }
};

bool is_placed(const digest::Step* step) {
  return step != nullptr && step->end_ns() > step->start_ns();
}

class RankScheduler {
 public:
  RankScheduler(const JobModel& job, const Waits& waits, const Rank& rank)
      : job_(job), waits_(waits), rank_(rank) {
    for (Index step = 0; step < rank.steps.size(); ++step) {
      if (is_placed(rank.steps[step])) steps_.push_back(step);
    }
  }

  RankSchedule append_to(Schedule& all) {
    const PagedVector<Checkpoint>& checkpoints = all.checkpoints;
    RankSchedule schedule{.first_checkpoint = static_cast<Index>(checkpoints.size()),
                          .steps = std::vector<StepSchedule>(rank_.steps.size())};
    if (!steps_.empty()) {
      schedule.start = rank_.steps[steps_.front()]->start_ns();
      schedule.estimated = rank_.digest->activity().length_ns().empty();
      cut(schedule.start);
      follow_operations(schedule.start);
      schedule.estimated ? estimate_compute() : measure_compute();
      add_checkpoints(schedule, all);
    }
    schedule.end_checkpoint = checkpoints.size();
    return schedule;
  }

 private:
  void cut(Nanoseconds start) {
    const Nanoseconds end = rank_.steps[steps_.back()]->end_ns();
    for (Index index = rank_.first_operation; index < rank_.end_operation; ++index) {
      const Operation& operation = job_.operations[index];
      if (operation.start < start || operation.start >= end) continue;
      stretches_.push_back({operation.start, Kind::operation_start, index});
      stretches_.push_back({operation.end, Kind::operation_end, index});
    }
    for (const Index step : steps_) {
      stretches_.push_back({std::max(start, rank_.steps[step]->end_ns()), Kind::step_end});
    }
    std::ranges::sort(stretches_, [](const Stretch& a, const Stretch& b) {
      return std::tie(a.end, a.kind, a.operation) < std::tie(b.end, b.kind, b.operation);
    });
  }

  void follow_operations(Nanoseconds time) {
    std::vector<Index> under_way;
    const auto transfer_start = [&](Index index) {
      return job_.operations[index].start + waits_.before_transfer(index);
    };
    auto step = steps_.begin();
    for (Stretch& stretch : stretches_) {
      stretch.step = *step;
      stretch.left_out =
          stretch.kind != Kind::step_end && stretch.end <= rank_.steps[*step]->start_ns();
      stretch.length = stretch.end - std::exchange(time, stretch.end);
      if (!under_way.empty()) {
        stretch.holder = std::ranges::min(under_way, {}, [&](Index index) {
          return std::pair(!job_.is_fused(index), transfer_start(index));
        });
        stretch.transfer_start = transfer_start(stretch.holder);
      }
      if (stretch.kind == Kind::operation_start) under_way.push_back(stretch.operation);
      if (stretch.kind == Kind::operation_end) std::erase(under_way, stretch.operation);
      if (stretch.kind == Kind::step_end && step + 1 != steps_.end()) ++step;
    }
  }

  void measure_compute() {
    const digest::Activity& activity = rank_.digest->activity();
    Nanoseconds piece_end = activity.start_ns();
    int piece = 0;
    for (Stretch& stretch : stretches_) {
      Nanoseconds reached = stretch.end - stretch.length;
      while (piece < activity.length_ns_size() &&
             piece_end + activity.length_ns(piece) <= stretch.end) {
        piece_end += activity.length_ns(piece);
        const double compute = activity.compute_ns(piece);
        stretch.compute += compute;
        if (!activity.kernels().empty()) stretch.kernels += activity.kernels(piece);
        stretch.tail += std::max(0.0, piece_end - std::exchange(reached, piece_end) - compute);
        if (compute > (stretch.communicating() ? most_compute_in_wait * stretch.tail : 0)) {
          stretch.tail = activity.tail_ns(piece);
        }
        ++piece;
      }
      stretch.tail += stretch.end - reached;
    }
  }

  void estimate_compute() {
    struct Lengths {
      double alone = 0;
      double communicating = 0;
    };
    std::vector<Lengths> lengths(rank_.steps.size());
    for (const Stretch& stretch : stretches_) {
      if (stretch.left_out) continue;
      Lengths& step = lengths[stretch.step];
      (stretch.communicating() ? step.communicating : step.alone) += stretch.length;
    }
    for (Stretch& stretch : stretches_) {
      if (stretch.length == 0 || stretch.left_out) continue;
      const digest::Step& step = *rank_.steps[stretch.step];
      const Lengths& total = lengths[stretch.step];
      const double overlapped = total.communicating > 0 ? step.overlapped_communication_ns() : 0;
      const double share = stretch.communicating() ? overlapped / total.communicating
                                                   : (step.compute_ns() - overlapped) / total.alone;
      stretch.compute = stretch.length * std::clamp(share, 0.0, 1.0);
      stretch.tail = stretch.communicating() ? stretch.length - stretch.compute : 0;
    }
  }

  void add_checkpoints(RankSchedule& schedule, Schedule& all) const {
    PagedVector<Checkpoint>& checkpoints = all.checkpoints;
    double waited = 0;  // since the last kernel that did more than touch the wait
    for (const Stretch& stretch : stretches_) {
      const bool goes_on =
          stretch.communicating() && stretch.compute <= most_compute_in_wait * waited;
      if (stretch.length > 0) waited = stretch.tail + (goes_on ? waited : 0);
      // After the last kernel of all, the device idles only because profiling is being stopped.
      const bool tail_is_idle = !stretch.communicating() && &stretch != &stretches_.back();
      const bool tail_is_delay = stretch.communicating() && stretch.kind == Kind::operation_start;
      const double gaps = stretch.length - stretch.compute;
      const double idle = std::max(0.0, gaps - (tail_is_idle ? 0 : stretch.tail));

      checkpoints.push_back(
          {.kind = stretch.kind,
           .host_lead = host_lead_at(stretch),
           .blocked = stretch.kind == Kind::operation_end && waited > 0 && !stays_blocked(stretch),
           .operation = stretch.operation,
           .kernels = stretch.kernels,
           .compute = static_cast<float>(stretch.compute),
           .idle = static_cast<float>(idle),
           .delay = tail_is_delay ? static_cast<float>(stretch.tail) : 0});
      if (checkpoints.back().blocked) waited = 0;
      if (stretch.left_out) continue;

      StepSchedule& step = schedule.steps[stretch.step];
      if (step.empty()) step.first_checkpoint = checkpoints.size() - 1;
      step.end_checkpoint = checkpoints.size();
      step.compute += stretch.compute;
      step.idle += idle;
      if (tail_is_idle && stretch.kind == Kind::operation_start &&
          stretch.tail >= long_pause_share * job_.step_time_ns) {
        all.long_pauses.emplace_back(checkpoints.size() - 1, std::llround(stretch.tail));
      }
      if (!stretch.communicating()) continue;
      const double waiting = exposed_waiting(stretch);
      if (job_.is_fused(stretch.holder)) {
        step.fused_waiting += waiting;
      } else {
        step.waiting += waiting;
        all.exposed_transfer[stretch.holder] += static_cast<float>(std::max(0.0, gaps - waiting));
      }
    }
  }

  /// Whether nothing happens until another operation ends, which is then the one that was awaited.
  bool stays_blocked(const Stretch& stretch) const {
    if (&stretch == &stretches_.back()) return false;
    const Stretch& next = *std::next(&stretch);
    return next.kind == Kind::operation_end && next.length > 0 &&
           next.compute <= most_compute_in_wait * next.length;
  }

  Checkpoint::HostLead host_lead_at(const Stretch& stretch) const {
    using enum Checkpoint::HostLead;
    if (stretch.kind != Kind::step_end || stretch.step == steps_.back()) return level;
    const digest::Step& step = *rank_.steps[stretch.step];
    const Index next = *std::ranges::upper_bound(steps_, stretch.step);
    const Nanoseconds host_start = rank_.steps[next]->host_start_ns();
    if (host_start >= step.end_ns()) return level;
    return host_start >= step.start_ns() ? under_a_step : further;
  }

  /// The gaps between kernels are taken to be spread evenly up to the tail.
  static double exposed_waiting(const Stretch& stretch) {
    const Nanoseconds start = stretch.end - stretch.length;
    const double waiting =
        std::clamp<Nanoseconds>(stretch.transfer_start - start, 0, stretch.length);
    const double head = stretch.length - stretch.tail;
    const double gap_share = head > 0 ? std::max(0.0, 1 - stretch.compute / head) : 0;
    return std::min(waiting, head) * gap_share + std::max(0.0, waiting - head);
  }

  const JobModel& job_;
  const Waits& waits_;
  const Rank& rank_;
  std::vector<Index> steps_;  // those that have a window
  std::vector<Stretch> stretches_;
};

}  // namespace

Schedule build_schedule(const JobModel& job, const Waits& waits) {
  Schedule schedule{.exposed_transfer = PagedVector<float>(job.operations.size())};
  schedule.checkpoints.reserve(2 * job.operations.size() + job.ranks.size() * job.steps.size());
  for (const Rank& rank : job.ranks) {
    schedule.ranks.push_back(RankScheduler(job, waits, rank).append_to(schedule));
  }
  return schedule;
}

bool are_steps_blurred(const JobModel& job) {
  return std::ranges::any_of(job.ranks, [&](const Rank& rank) {
    const auto& steps = rank.digest->steps();
    if (rank.digest->has_launches() || steps.size() < 2 || steps[0].host_start_ns() == 0)
      return false;
    const auto operations_in = [&](const digest::Step& step) {
      return std::ranges::count_if(job.operations_of(rank), [&](const Operation& operation) {
        return operation.start >= step.start_ns() && operation.start < step.end_ns();
      });
    };
    return operations_in(*steps.rbegin()) > blurred_ratio * operations_in(steps[0]);
  });
}

}  // namespace tracemill::diagnosis
