// Which of a communication operator's tasks move data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "stages/tasks/tasks.hpp"

namespace tracemill::tasks {

/// A copy by SDMA, or a series of RDMA payloads with the tasks that confirm its arrival.
struct Transfer {
  const CommunicationTask* first = nullptr;
  /// The indices in CommunicationRun::tasks of the copy, or of the payloads.
  std::vector<std::size_t> carriers;
  double bytes = 0;
  Nanoseconds duration = 0;

  bool is_rdma() const { return first->is_payload; }
  bool is_on_chip() const { return !is_rdma() && first->link == "ON_CHIP"; }
};

/// What one plane's tasks come to.
struct Plane {
  std::int64_t number = 0;
  Interval span;
  std::vector<Transfer> transfers;
  bool has_wait = false;  // a Notify_Wait task, even one within a transfer
  Nanoseconds wait = 0;
  Nanoseconds synchronization = 0;  // the wait before anything left the chip
};

/// By rising number. They point into `run`.
std::vector<Plane> planes_of(const CommunicationRun& run);

}  // namespace tracemill::tasks
