#include "stages/passes/kernel_sequence.hpp"

#include <algorithm>

#include "tracemill/ascend/hccl.hpp"

namespace tracemill::passes {

void KernelSequence::add(const Kernel& kernel) {
  if (kernel.start == 0) return;
  // At Level0 a kernel has no type, but is named after one. Operators' names are all different.
  const bool has_type = !kernel.type.empty() && kernel.type != "N/A";
  const Symbol name = has_type                     ? kernel.type
                      : hccl::communicates(kernel) ? kernel.core
                                                   : kernel.name;
  const auto [type, is_new] = type_numbers_.try_emplace(name, types.size());
  if (is_new) types.push_back(name);
  const auto shape =
      shape_numbers_.try_emplace({type->second, kernel.input_shapes}, shape_numbers_.size()).first;
  runs.push_back(
      {.time = {kernel.start, kernel.end()}, .type = type->second, .shape = shape->second});
}

void KernelSequence::settle() {
  const auto start = [](const Run& run) { return run.time.start; };
  if (!std::ranges::is_sorted(runs, {}, start)) std::ranges::stable_sort(runs, {}, start);
  Nanoseconds reached = runs.empty() ? 0 : runs.front().time.start;
  for (Run& run : runs) {
    run.idle_before = std::max<Nanoseconds>(run.time.start - reached, 0);
    reached = std::max(reached, run.time.end);
  }
}

Intervals KernelSequence::windows(std::span<const std::size_t> cuts) const {
  const auto time_at = [&](std::size_t cut) {
    if (cut < runs.size()) return runs[cut].time.start - runs[cut].idle_before;
    return std::ranges::max(runs, {}, [](const Run& run) { return run.time.end; }).time.end;
  };
  Intervals windows;
  for (std::size_t index = 1; index < cuts.size(); ++index) {
    windows.push_back({time_at(cuts[index - 1]), time_at(cuts[index])});
  }
  return windows;
}

}  // namespace tracemill::passes
