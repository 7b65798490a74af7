#pragma once

#include <deque>
#include <optional>
#include <variant>

#include "tracemill/ascend/timeline.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// Events that must wait for the end of their stream: the first few in memory, the rest on disk.
class EventStash {
 public:
  static constexpr std::size_t default_memory_limit = std::size_t{16} << 20;

  explicit EventStash(const Context& context, std::size_t memory_limit = default_memory_limit)
      : context_(&context), memory_left_(memory_limit) {}

  void add(const Batch<Event>& events);
  /// The batches in the order in which they came; empty after the last.
  std::optional<Batch<Event>> take();

 private:
  struct OnDisk {
    std::uint64_t offset;
    std::size_t count;
  };

  const Context* context_;
  std::size_t memory_left_;
  ScratchFile* file_ = nullptr;
  std::deque<std::variant<Batch<Event>, OnDisk>> batches_;
};

}  // namespace tracemill::timeline
