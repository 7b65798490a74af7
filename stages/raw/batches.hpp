// Task ids are reused. A flip marks where a stream's ids start again, and so ends a batch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "stages/raw/settings.hpp"

namespace tracemill::raw {

struct Flip {
  Tick tick = 0;
  std::uint16_t stream = 0;
  /// A flip may be recorded late: the tasks just before it with ids below this follow it.
  std::uint32_t late_below = 0;
};

/// Sets `batch` in items that have it beside `stream`, `task` and `tick`, and are in the order of
/// their streams and ticks. No flip moves back over a stream's first `pinned` items.
template <class Item>
void assign_batches(std::span<Item> items, std::vector<Flip> flips, std::ptrdiff_t pinned) {
  const auto order = [](const auto& one) { return std::tuple(one.stream, one.tick); };
  std::ranges::stable_sort(flips, {}, order);
  for (auto first = items.begin(); first != items.end();) {
    const std::uint16_t stream = first->stream;
    const auto last = std::ranges::upper_bound(first, items.end(), stream, {}, &Item::stream);
    auto next = first;
    std::uint32_t batch = 0;
    for (const Flip& flip : std::ranges::equal_range(flips, stream, {}, &Flip::stream)) {
      auto boundary = std::ranges::upper_bound(next, last, flip.tick, {}, &Item::tick);
      while (boundary > next && boundary - first > pinned && boundary[-1].task < flip.late_below) {
        --boundary;
      }
      for (; next != boundary; ++next) next->batch = batch;
      ++batch;
    }
    for (; next != last; ++next) next->batch = batch;
    first = last;
  }
}

}  // namespace tracemill::raw
