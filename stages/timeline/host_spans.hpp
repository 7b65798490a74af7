#pragma once

#include <algorithm>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "tracemill/ascend/timeline.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// Host slices by thread, for finding those that hold a time. A span includes both its ends.
class HostSpans {
 public:
  struct Entry {
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    Symbol name;
  };

  void add(const Event& slice) {
    threads_[slice.tid].entries.push_back({slice.start, slice.end(), slice.name});
  }
  bool empty() const { return threads_.empty(); }

  /// Call this after the last `add`, and before any search.
  void index(const Context& context) {
    for (auto& [tid, thread] : threads_) {
      context.sort(thread.entries,
                   [](const Entry& a, const Entry& b) { return a.start < b.start; });
      thread.latest_end.reserve(thread.entries.size());
      Nanoseconds latest = thread.entries.front().end;
      for (const Entry& entry : thread.entries) {
        latest = std::max(latest, entry.end);
        thread.latest_end.push_back(latest);
      }
    }
  }

  /// The earliest-starting slice of the thread that holds `time`, or null.
  const Entry* find(std::int64_t tid, Nanoseconds time) const {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) return nullptr;
    const auto& [entries, latest_end, unclaimed] = found->second;
    const std::size_t first = std::ranges::lower_bound(latest_end, time) - latest_end.begin();
    return first < entries.size() && entries[first].start <= time ? &entries[first] : nullptr;
  }

  /// The same among those not yet claimed. Times must not fall from one call to the next.
  const Entry* claim(std::int64_t tid, Nanoseconds time) {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) return nullptr;
    auto& [entries, latest_end, unclaimed] = found->second;
    while (unclaimed < entries.size() && entries[unclaimed].end < time) ++unclaimed;
    if (unclaimed == entries.size() || entries[unclaimed].start > time) return nullptr;
    return &entries[unclaimed++];
  }

 private:
  struct Thread {
    std::vector<Entry> entries;
    std::vector<Nanoseconds> latest_end;  // among the entries up to each
    std::size_t unclaimed = 0;
  };

  absl::flat_hash_map<std::int64_t, Thread> threads_;
};

}  // namespace tracemill::timeline
