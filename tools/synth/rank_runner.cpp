#include "tools/synth/rank_runner.hpp"

#include <algorithm>

namespace tracemill::synth {
namespace {

constexpr Nanoseconds profiler_start_up = 2 * millisecond;
constexpr Nanoseconds start_spread = 20 * microsecond;
constexpr Nanoseconds python_overhead = 10 * microsecond;
constexpr double prepare_share = 0.4;
constexpr Nanoseconds dispatch_latency = 4 * microsecond;
constexpr Nanoseconds task_gap = 1030;
constexpr Nanoseconds release_latency = 2 * microsecond;
constexpr Nanoseconds release_spread = 2 * microsecond;

constexpr Nanoseconds whole_ticks(Nanoseconds time) {
  return time / tick * tick;
}

}  // namespace

RankRunner::RankRunner(const Job& job, int rank)
    : job_(&job),
      rank_(rank),
      host_(whole_ticks(profiler_start_up +
                        scaled(start_spread, job.noise().fraction(Draw::job_start, rank)))) {
  step_.window.end = host_;
}

void RankRunner::begin_step() {
  ++step_index_;
  next_ = 0;
  step_.number = job_->options().first_step + step_index_;
  step_.window.start = step_.window.end;
  step_.marker.start = spend_on_host(python_overhead).start;
  step_.fetch = spend_on_host(job_->fetch_time(rank_, step_index_));
  step_.clock_share = 1 / job_->throttling(rank_, step_index_);
  step_.activities.clear();
  pauses_ = job_->pauses(rank_, step_index_);
}

Execution RankRunner::run_next() {
  const Program& program = job_->program(rank_, step_index_);
  take_pauses();
  const Operation& operation = program[next_++];

  Execution execution{.operation = &operation, .serial = launches_++};
  const Nanoseconds host_time = job_->launch_time(rank_, step_index_, operation);
  execution.prepare = spend_on_host(scaled(host_time, prepare_share));
  execution.launch = spend_on_host(scaled(host_time, 1 - prepare_share));

  Nanoseconds ready = compute_stream_;
  if (operation.collective != nullptr) {
    // The gradients' norm needs every gradient, so it waits for the overlapped collectives too.
    ready = operation.role == Role::world ? device_idle_at()
                                          : std::max(ready, group_streams_[slot(operation.role)]);
    take_seats(execution);
  }
  execution.device.start = std::max(host_ + dispatch_latency, ready + task_gap);
  Nanoseconds work = 0;
  if (operation.kernel != nullptr) {
    execution.work = job_->workload().work(rank_, step_index_, operation);
    work = job_->kernel_time(rank_, step_index_, execution);
  }
  if (operation.collective == nullptr) {
    compute_stream_ = execution.device.end = execution.device.start + work;
  } else {
    // A fused kernel needs what it gathers, and must first make what it sends.
    work_after_exchange_ = operation.collective == &all_gather ? work : 0;
    execution.arrival = execution.device.start + work - work_after_exchange_;
  }
  return execution;
}

void RankRunner::take_seats(Execution& execution) {
  const Operation& operation = *execution.operation;
  execution.group = &job_->layout().group(rank_, operation.role);
  execution.sequence = sequences_[slot(operation.role)];
  if (operation.role == Role::pipeline) ++sequences_[slot(operation.role)];
  execution.seats.reserve(operation.meetings.size());
  for (const Role role : operation.meetings) {
    execution.seats.push_back({&job_->layout().group(rank_, role), sequences_[slot(role)]++});
  }
}

void RankRunner::complete(Execution& collective, const Meeting& meeting) {
  const Operation& operation = *collective.operation;
  const double lateness = job_->noise().fraction(Draw::release, rank_, step_index_, operation.key);
  collective.last_arrival = meeting.last_arrival;
  collective.exchange = {
      collective.device.start,
      meeting.last_arrival + meeting.transfer + release_latency + scaled(release_spread, lateness)};
  collective.device.end = collective.exchange.end + work_after_exchange_;
  group_streams_[slot(operation.role)] = collective.device.end;
  if (!operation.overlapped) compute_stream_ = collective.device.end;
}

Step RankRunner::end_step() {
  const Nanoseconds done = device_idle_at();
  const Nanoseconds awaited = job_->options().run_ahead ? last_step_done_ : done;
  step_.synchronize = spend_on_host(std::max<Nanoseconds>(awaited - host_, 0) + dispatch_latency);
  step_.marker.end = spend_on_host(python_overhead).end;
  step_.window.end = std::max(step_.marker.end, done);
  last_step_done_ = done;
  return step_;
}

// Queued kernels run on through a collection or an operator. In a synchronisation or any other
// pause, as for a checkpoint, the host first waits for the device, so they do not hide it.
void RankRunner::take_pauses() {
  for (const Pause& pause : pauses_) {
    if (pause.before != next_) continue;
    const bool recorded = pause.hindrance != Hindrance::unrecorded;
    const bool drains = !recorded || pause.hindrance == Hindrance::synchronization;
    const Nanoseconds queued = drains ? std::max<Nanoseconds>(device_idle_at() - host_, 0) : 0;
    const Interval time = spend_on_host(queued + pause.duration);
    if (recorded) step_.activities.push_back({pause.hindrance, time});
  }
}

Interval RankRunner::spend_on_host(Nanoseconds duration) {
  const Nanoseconds start = host_;
  host_ += whole_ticks(duration);
  return {start, host_};
}

Nanoseconds RankRunner::device_idle_at() const {
  return std::max(compute_stream_, std::ranges::max(group_streams_));
}

}  // namespace tracemill::synth
