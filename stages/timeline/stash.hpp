// Queues for records that must wait for the end of their stream.
#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "tracemill/ascend/timeline.hpp"
#include "tracemill/spool.hpp"

namespace tracemill::timeline {

constexpr std::size_t stash_memory_limit = std::size_t{8} << 20;

class EventStash {
 public:
  explicit EventStash(const Context& context, std::size_t memory_limit = stash_memory_limit)
      : spool_(context, "waiting events", memory_limit) {}

  void add(const Batch<Event>& events) {
    if (!events.empty()) batches_.push_back(spool_.add(events));
  }

  /// The batches in the order in which they came; empty after the last.
  std::optional<Batch<Event>> take() {
    if (batches_.empty()) return std::nullopt;
    Batch<Event> events(batches_.front().load());
    batches_.pop_front();
    return events;
  }

 private:
  BatchSpool spool_;
  std::deque<SpooledBatch> batches_;
};

}  // namespace tracemill::timeline
