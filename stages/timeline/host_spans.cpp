#include "stages/timeline/host_spans.hpp"

namespace tracemill::timeline {

void HostSpans::index(const Context& context) {
  for (auto& [tid, thread] : threads_) {
    context.sort(thread.entries, [](const Entry& a, const Entry& b) { return a.start < b.start; });
    thread.latest_end.reserve(thread.entries.size());
    Nanoseconds latest = thread.entries.front().end;
    for (const Entry& entry : thread.entries) {
      latest = std::max(latest, entry.end);
      thread.latest_end.push_back(latest);
    }
  }
}

const HostSpans::Entry* HostSpans::find(std::int64_t tid, Nanoseconds time) const {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return nullptr;
  const auto& [entries, latest_end, unclaimed] = found->second;
  const std::size_t first = std::ranges::lower_bound(latest_end, time) - latest_end.begin();
  return first < entries.size() && entries[first].start <= time ? &entries[first] : nullptr;
}

const HostSpans::Entry* HostSpans::claim(std::int64_t tid, Nanoseconds time) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return nullptr;
  auto& [entries, latest_end, unclaimed] = found->second;
  while (unclaimed < entries.size() && entries[unclaimed].end < time) ++unclaimed;
  if (unclaimed == entries.size() || entries[unclaimed].start > time) return nullptr;
  return &entries[unclaimed++];
}

}  // namespace tracemill::timeline
