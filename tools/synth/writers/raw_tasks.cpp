#include "tools/synth/writers/raw_tasks.hpp"

#include <algorithm>
#include <functional>

#include "tools/synth/writers/communication_record.hpp"

namespace tracemill::synth {
namespace {

using StepKind = CollectiveStep::Kind;

constexpr Nanoseconds notice_time = 2 * device_tick;

// A payload is only handed to the network. The transfer lasts until the last notice has come back.
void add_rdma_steps(const CollectiveStep& transfer, bool point_to_point,
                    std::vector<CollectiveStep>& steps) {
  Nanoseconds time = transfer.time.start;
  const auto add = [&](StepKind kind, Nanoseconds end, std::int64_t bytes = 0) {
    steps.push_back({kind, {std::exchange(time, end), end}, transfer.plane, transfer.peer, bytes});
  };
  add(StepKind::payload, time + notice_time, transfer.bytes);
  if (!point_to_point) {
    add(StepKind::rdma_notice, time + notice_time);
    add(StepKind::wait, time + notice_time);
  }
  add(StepKind::rdma_notice, time + notice_time);
  add(StepKind::wait, std::max(time, transfer.time.end));
}

}  // namespace

TaskId TaskNumbers::next(const Execution& execution) {
  // Profiling starts long after the process does. From here, even a small job's ids wrap around.
  constexpr std::int64_t launched_before = task_ids - 40;
  constexpr std::int64_t ids = task_ids - 2;
  const int stream = execution.is_kernel() ? compute_stream : stream_of(execution.operation->role);
  const std::int64_t number = launched_before + launched_[stream]++;
  return {.stream = stream,
          .task = static_cast<int>(number % ids) + 1,
          .flips = static_cast<int>(number / ids),
          .follows_flip = number % ids == 0};
}

std::vector<CollectiveStep> steps_of(const Capture& capture, const Execution& collective) {
  const Group& group = *collective.group;
  const Operation& operation = *collective.operation;
  const int own = group.position_of(capture.rank());
  const auto [start, end] = collective.exchange;
  const auto from_meeting = [&collective](Nanoseconds duration) {
    return Interval{collective.last_arrival,
                    std::min(collective.last_arrival + duration, collective.exchange.end)};
  };
  std::vector<Transfer> transfers = collective.transfers;
  std::ranges::stable_sort(transfers, std::greater(), &Transfer::duration);

  std::vector<CollectiveStep> steps = {{StepKind::wait, {start, collective.last_arrival}, 0, own}};
  int plane = 0;
  for (const Transfer& sent : transfers) {
    const CollectiveStep copy{StepKind::copy, from_meeting(sent.duration), plane++,
                              group.position_of(sent.destination), sent.bytes};
    sent.rdma ? add_rdma_steps(copy, operation.collective->point_to_point(), steps)
              : steps.push_back(copy);
  }
  steps.push_back({StepKind::local_copy, from_meeting(local_copy_time(capture, collective)), plane,
                   own, operation.bytes});
  steps.push_back({StepKind::record, {end - notice_time, end}, 0, own});
  return steps;
}

}  // namespace tracemill::synth
