#include "stages/timeline/launch_index.hpp"

namespace tracemill::timeline {

void LaunchIndex::add(const Batch<Launch>& launches) {
  for (const Launch& launch : launches) {
    entries_.push_back({launch.start, launch.pid, launch.tid, launch.launch_name,
                        launch.launch_start, launch.launch_tid, launch.is_mstx});
    pids_.insert(launch.pid);
  }
}

const LaunchIndex::Entry* LaunchIndex::claim_slice(const Event& slice) {
  if (!std::exchange(is_sorted_, true)) {
    context_->sort(entries_, [](const Entry& a, const Entry& b) { return a.start < b.start; });
  }
  const Entry* first = nullptr;
  auto entry = std::ranges::lower_bound(entries_, slice.start, {}, &Entry::start);
  for (; entry != entries_.end() && entry->start == slice.start; ++entry) {
    if (entry->pid != slice.pid || entry->tid != slice.tid) continue;
    if (entry->is_claimed) break;
    entry->is_claimed = true;
    if (first == nullptr) first = &*entry;
  }
  return first;
}

}  // namespace tracemill::timeline
