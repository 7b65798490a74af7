// Decides which captures run when.
#pragma once

#include <map>
#include <mutex>

#include "engine/flow/graph.hpp"

namespace tracemill::engine {

/// How much of a capture's waiting batches may stay in memory.
std::uint64_t backlog_limit(const Capture* capture, std::uint64_t memory_budget);

/// Lets captures in, in order, while their estimated memory fits the budget. One that exceeds the
/// budget by itself runs alone. Thread-safe.
class Admission {
 public:
  void begin(std::span<const Capture* const> captures, std::size_t max_at_once,
             std::uint64_t budget);

  /// A workspace for the next capture, if it may start now.
  std::shared_ptr<Workspace> admit(const Runtime& runtime);
  std::size_t index_of(const Workspace& workspace) const;
  void release(const Workspace& workspace);

  std::size_t running() const { return running_count_; }
  Progress progress() const;

 private:
  mutable std::mutex mutex_;
  std::span<const Capture* const> captures_;
  std::size_t max_at_once_ = 1;
  std::uint64_t budget_ = 0;
  std::size_t next_ = 0;
  std::uint64_t reserved_ = 0;
  std::map<const Workspace*, std::size_t> running_;
  std::atomic<std::size_t> running_count_ = 0;
  Progress finished_;
};

}  // namespace tracemill::engine
