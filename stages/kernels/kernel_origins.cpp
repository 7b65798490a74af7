#include "stages/kernels/kernel_origins.hpp"

#include <algorithm>
#include <cstdlib>

namespace tracemill {
namespace {

/// op_summary and the timeline round the same start differently.
constexpr Nanoseconds start_tolerance = 2;

}  // namespace

void KernelOrigins::add(const Batch<Launch>& launches) {
  for (const Launch& launch : launches) {
    if (!launch.on_device()) continue;
    slices_.push_back({launch.start, launch.name, launch.launch_name, launch.launch_start});
  }
}

void KernelOrigins::add(const Batch<StepWindow>& steps) {
  steps_.insert(steps_.end(), steps.begin(), steps.end());
}

void KernelOrigins::index(const Context& context) {
  context.sort(slices_,
               [](const LaunchedSlice& a, const LaunchedSlice& b) { return a.start < b.start; });
  for (const StepWindow& step : steps_) {
    markers_.add(step.marker_start, step.marker_end, step);
    windows_.add(step.start, step.end, step);
  }
  markers_.index();
  windows_.index();
}

KernelOrigins::Origin KernelOrigins::find(const Kernel& kernel) const {
  Origin origin;
  if (const LaunchedSlice* const slice = slice_of(kernel)) {
    origin = {slice->launch_name, markers_.holding(slice->launch_start)};
  }
  if (!steps_.empty() && !steps_.front().marked) origin.step = &steps_.front();
  if (origin.step == nullptr) origin.step = windows_.holding(kernel.start);
  return origin;
}

const KernelOrigins::LaunchedSlice* KernelOrigins::slice_of(const Kernel& kernel) const {
  const auto distance = [&](const LaunchedSlice& slice) {
    return std::abs(slice.start - kernel.start);
  };
  const LaunchedSlice* nearest = nullptr;
  auto slice =
      std::ranges::lower_bound(slices_, kernel.start - start_tolerance, {}, &LaunchedSlice::start);
  for (; slice != slices_.end() && slice->start <= kernel.start + start_tolerance; ++slice) {
    if (slice->name != kernel.name) continue;
    if (nearest == nullptr || distance(*slice) < distance(*nearest)) nearest = &*slice;
  }
  return nearest;
}

void KernelOrigins::Spans::add(Nanoseconds start, Nanoseconds end, const StepWindow& step) {
  if (start < end) entries_.push_back({start, end, &step});
}

void KernelOrigins::Spans::index() {
  std::ranges::stable_sort(entries_, {}, &Entry::start);
  for (std::size_t at = 1; at < entries_.size(); ++at) {
    entries_[at].latest_end = std::max(entries_[at].latest_end, entries_[at - 1].latest_end);
  }
}

const StepWindow* KernelOrigins::Spans::holding(Nanoseconds time) const {
  const auto entry = std::ranges::upper_bound(entries_, time, {}, &Entry::latest_end);
  return entry != entries_.end() && entry->start <= time ? entry->step : nullptr;
}

}  // namespace tracemill
