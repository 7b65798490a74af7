#include "stages/tasks/transfers.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "tracemill/ascend/hccl.hpp"

namespace tracemill::tasks {
namespace {

bool is_copy(const CommunicationTask& task) {
  return task.transport == "SDMA" && (task.type == "Memcpy" || task.type == "Reduce_Inline");
}

bool is_wait(const CommunicationTask& task) {
  return task.type == "Notify_Wait";
}

void add_wait(Nanoseconds& sum, Nanoseconds time) {
  if (__builtin_add_overflow(sum, time, &sum)) sum = std::numeric_limits<Nanoseconds>::max();
}

/// `order` has the plane's tasks, and `closing` is how many follow the last payload of a transfer.
Plane plane_of(const std::vector<CommunicationTask>& tasks, std::span<const std::size_t> order,
               std::size_t closing) {
  const CommunicationTask& first = tasks[order.front()];
  Plane plane{.number = first.plane, .span = {first.start, first.end()}};
  for (const std::size_t index : order) {
    plane.span.end = std::max(plane.span.end, tasks[index].end());
    plane.has_wait = plane.has_wait || is_wait(tasks[index]);
  }
  bool has_sent = false;
  for (std::size_t at = 0; at < order.size();) {
    const CommunicationTask& task = tasks[order[at]];
    if (task.is_payload) {
      Transfer transfer{.first = &task};
      for (; at < order.size() && tasks[order[at]].is_payload; ++at) {
        transfer.carriers.push_back(order[at]);
        transfer.bytes += static_cast<double>(tasks[order[at]].bytes);
      }
      if (at + closing > order.size()) continue;
      at += closing;
      transfer.duration = tasks[order[at - 1]].end() - task.start;
      plane.transfers.push_back(std::move(transfer));
      has_sent = true;
      continue;
    }
    if (is_copy(task)) {
      plane.transfers.push_back(
          {&task, {order[at]}, static_cast<double>(task.bytes), task.duration});
      has_sent = has_sent || !plane.transfers.back().is_on_chip();
    } else if (is_wait(task)) {
      add_wait(plane.wait, task.duration);
      if (!has_sent) plane.synchronization = plane.wait;
    }
    ++at;
  }
  return plane;
}

}  // namespace

std::vector<Plane> planes_of(const CommunicationRun& run) {
  const auto plane_at = [&](std::size_t index) { return run.tasks[index].plane; };
  std::vector<std::size_t> order(run.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, plane_at);
  const std::size_t closing = hccl::is_point_to_point(run.name.view()) ? 2 : 4;
  std::vector<Plane> planes;
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::ranges::upper_bound(first, order.end(), plane_at(*first), {}, plane_at);
    planes.push_back(plane_of(run.tasks, {first, end}, closing));
    first = end;
  }
  return planes;
}

}  // namespace tracemill::tasks
