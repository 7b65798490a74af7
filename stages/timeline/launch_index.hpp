#pragma once

#include <span>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "tracemill/ascend/timeline.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// Gives the slices of a stream their launches. All launches must come before the first slice.
class LaunchIndex {
 public:
  struct Entry {
    Nanoseconds start = 0;
    std::int64_t pid = 0;
    std::int64_t tid = 0;
    Symbol launch_name;
    Nanoseconds launch_start = 0;
    std::int64_t launch_tid = 0;
    bool is_mstx = false;
    bool is_claimed = false;
  };

  explicit LaunchIndex(const Context& context) : context_(&context) {}

  void add(const Batch<Launch>& launches);

  /// The first launch of the slice, or null. Slices are told apart by pid, tid and start, so a
  /// renamed one is still found; of several that agree in those, the first takes the launches.
  const Entry* claim(const Event& event) {
    return event.phase == phase::slice && pids_.contains(event.pid) ? claim_slice(event) : nullptr;
  }

  std::span<const Entry> entries() const { return entries_; }

 private:
  const Entry* claim_slice(const Event& slice);

  const Context* context_;
  std::vector<Entry> entries_;
  bool is_sorted_ = false;
  absl::flat_hash_set<std::int64_t> pids_;
};

}  // namespace tracemill::timeline
