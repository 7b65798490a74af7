#include "stages/passes/named_marker.hpp"

#include <algorithm>

#include "stages/host/activity.hpp"
#include "stages/passes/division.hpp"
#include "tracemill/text.hpp"

namespace tracemill::passes {

NamedMarker::Match NamedMarker::match(Symbol name) {
  const auto [entry, is_new] = matches_.try_emplace(name, Match::none);
  if (is_new && contains(name.view(), name_)) {
    const bool is_whole = name.view() == name_ || host::operator_in(name.view()) == name_;
    entry->second = is_whole ? Match::whole : Match::part;
  }
  return entry->second;
}

void NamedMarker::add(const Event& event, const std::string& producer) {
  if (event.phase == phase::metadata) layers_[producer].learn(event);
  if (event.phase != phase::slice && event.phase != phase::instant) return;
  if (const Match found = match(event.name); found != Match::none) {
    ranges_[{found, producer, event.pid, event.tid}].push_back({event.start, event.end()});
  }
}

void NamedMarker::add(const Launch& launch) {
  if (launch.on_device()) launches_.push_back({launch.launch_start, launch.end()});
}

void NamedMarker::add(const Kernel& kernel) {
  const Match found = std::max(match(kernel.type), match(kernel.name));
  if (found != Match::none && kernel.start != 0) kernel_starts_[found].push_back(kernel.start);
}

/// The kernel opens each step, or closes it if more of the capture comes before the first one than
/// after the last.
Intervals NamedMarker::by_kernels(const KernelSequence& kernels, Match match) const {
  Positions cuts;
  for (const Nanoseconds start : kernel_starts_.at(match)) {
    const auto run = std::ranges::lower_bound(kernels.runs, start, {},
                                              [](const auto& one) { return one.time.start; });
    cuts.push_back(run - kernels.runs.begin());
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  if (cuts.front() >= kernels.runs.size() - cuts.back()) {
    for (std::size_t& cut : cuts) ++cut;
    cuts.insert(cuts.begin(), 0);
  } else {
    cuts.push_back(kernels.runs.size());
  }
  return kernels.windows(cuts);
}

/// A step lasts until the work that was launched before the next range began is done.
Intervals NamedMarker::by_ranges(const KernelSequence& kernels, const Intervals& ranges,
                                 bool on_host) const {
  Intervals tasks = on_host ? launches_ : Intervals();
  if (tasks.empty()) {
    for (const KernelSequence::Run& run : kernels.runs) tasks.push_back(run.time);
  }
  std::ranges::sort(tasks);
  Nanoseconds longest_period = 0;
  Intervals windows;
  auto task = std::ranges::lower_bound(tasks, ranges.front().start, {}, &Interval::start);
  for (auto range = ranges.begin(); range != ranges.end(); ++range) {
    const Nanoseconds until = range + 1 != ranges.end()
                                  ? range[1].start
                                  : std::max(range->end, range->start + longest_period);
    longest_period = std::max(longest_period, until - range->start);
    const Nanoseconds start = windows.empty() ? range->start : windows.back().end;
    Nanoseconds end = std::max(start, range->end);
    for (; task != tasks.end() && task->start < until; ++task) end = std::max(end, task->end);
    windows.push_back({start, end});
  }
  return windows;
}

Intervals NamedMarker::windows(const KernelSequence& kernels) const {
  // One operator shows on several threads, and an mstx range on the device too.
  const auto is_on_host = [&](const Lane& lane) {
    const auto layers = layers_.find(std::get<1>(lane));
    const Layer layer =
        layers == layers_.end() ? Layer::other : layers->second.kind(std::get<2>(lane));
    return layer != Layer::hardware && layer != Layer::communication && layer != Layer::scopes;
  };
  const auto best = std::ranges::max_element(ranges_, {}, [&](const auto& entry) {
    return std::tuple(std::get<0>(entry.first), is_on_host(entry.first), entry.second.size());
  });
  const Match of_ranges = best == ranges_.end() ? Match::none : std::get<0>(best->first);
  if (!kernel_starts_.empty() && kernel_starts_.rbegin()->first >= of_ranges) {
    return by_kernels(kernels, kernel_starts_.rbegin()->first);
  }
  if (best == ranges_.end()) return {};

  // Ranges that touch are two steps, but one within another is none.
  Intervals ranges = best->second;
  std::ranges::sort(ranges, {}, [](Interval range) { return std::pair(range.start, -range.end); });
  Intervals outermost;
  for (const Interval range : ranges) {
    if (outermost.empty() || range.end > outermost.back().end) outermost.push_back(range);
  }
  return by_ranges(kernels, outermost, is_on_host(best->first));
}

}  // namespace tracemill::passes
