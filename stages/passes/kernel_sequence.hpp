// A capture's kernels in order, reduced to what tells one pass from the next.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "tracemill/ascend/intervals.hpp"
#include "tracemill/ascend/kernels.hpp"

namespace tracemill::passes {

struct KernelSequence {
  struct Run {
    Interval time;
    Nanoseconds idle_before = 0;
    std::uint32_t type = 0;   // index into `types`
    std::uint32_t shape = 0;  // numbers the pairs of a type and its input shapes
  };

  std::vector<Run> runs;
  std::vector<Symbol> types;

  void add(const Kernel& kernel);
  /// Call this after the last `add`.
  void settle();

  std::size_t shape_count() const { return shape_numbers_.size(); }
  /// The window of each piece from one cut to the next. It begins where the kernels before it end,
  /// so the wait for a pass is a part of it, as in a marked step.
  Intervals windows(std::span<const std::size_t> cuts) const;

 private:
  absl::flat_hash_map<Symbol, std::uint32_t> type_numbers_;
  absl::flat_hash_map<std::pair<std::uint32_t, Symbol>, std::uint32_t> shape_numbers_;
};

}  // namespace tracemill::passes
