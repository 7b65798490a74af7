#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "stages/model/near_search.hpp"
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

  void add(const Batch<Launch>& launches) {
    for (const Launch& launch : launches) {
      entries_.push_back({launch.start, launch.pid, launch.tid, launch.launch_name,
                          launch.launch_start, launch.launch_tid, launch.is_mstx});
      pids_.insert(launch.pid);
    }
  }

  /// The first launch of the slice, or null. Slices are told apart by pid, tid and start, so a
  /// renamed one is still found; of several that agree in those, the first takes the launches.
  const Entry* claim(const Event& event) {
    return event.phase == phase::slice && pids_.contains(event.pid) ? claim_slice(event) : nullptr;
  }

  std::span<const Entry> entries() const { return entries_; }

 private:
  const Entry* claim_slice(const Event& slice) {
    if (!std::exchange(is_sorted_, true)) {
      context_->sort(entries_, [](const Entry& a, const Entry& b) { return a.start < b.start; });
    }
    const Entry* first = nullptr;
    auto entry = search_.lower_bound(entries_, slice.start, &Entry::start);
    for (; entry != entries_.end() && entry->start == slice.start; ++entry) {
      if (entry->pid != slice.pid || entry->tid != slice.tid) continue;
      if (entry->is_claimed) break;
      entry->is_claimed = true;
      if (first == nullptr) first = &*entry;
    }
    return first;
  }

  const Context* context_;
  std::vector<Entry> entries_;
  model::NearSearch search_;
  bool is_sorted_ = false;
  absl::flat_hash_set<std::int64_t> pids_;
};

}  // namespace tracemill::timeline
