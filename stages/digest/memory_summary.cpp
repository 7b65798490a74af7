#include "stages/digest/memory_summary.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace tracemill::digest {
namespace {

constexpr int most_curve_samples = 200;
constexpr std::size_t most_owners = 20;

}  // namespace

void MemorySummary::add(const MemorySample& sample) {
  // Each of the framework's and the graph engine's rows is followed by one with their sum.
  if (!sample.component.view().ends_with("+GE")) return;
  sampled_.push_back({sample.time, sample.allocated_bytes, sample.reserved_bytes});
}

void MemorySummary::add(const tracemill::Allocation& allocation) {
  using Limits = std::numeric_limits<Nanoseconds>;
  blocks_.push_back({allocation.name, allocation.bytes,
                     allocation.allocation_time.value_or(Limits::min()),
                     allocation.release_time.value_or(Limits::max())});
  if (!allocation.allocation_time) return;
  of_pool_.push_back({*allocation.allocation_time, allocation.used_bytes_at_allocation,
                      allocation.reserved_bytes_at_allocation});
}

/// Samples may be too sparse to catch the peak, and the pool lacks the graph engine's share.
std::vector<MemorySummary::Level>& MemorySummary::fullest_record() {
  const auto peak_of = [](const std::vector<Level>& levels) {
    return levels.empty() ? -1 : std::ranges::max(levels, {}, &Level::allocated).allocated;
  };
  return peak_of(of_pool_) > peak_of(sampled_) ? of_pool_ : sampled_;
}

void MemorySummary::write(Digest& digest) {
  std::vector<Level>& levels = fullest_record();
  if (levels.empty()) return;
  if (!std::ranges::is_sorted(levels, {}, &Level::time)) {
    std::ranges::stable_sort(levels, {}, &Level::time);
  }
  Memory& memory = *digest.mutable_memory();
  const Level& peak = *std::ranges::max_element(levels, {}, &Level::allocated);
  memory.set_peak_allocated_bytes(peak.allocated);
  memory.set_peak_time_ns(peak.time);
  memory.set_peak_reserved_bytes(std::ranges::max(levels, {}, &Level::reserved).reserved);
  write_curve(levels, memory);
  write_live_blocks(memory);
}

void MemorySummary::write_curve(const std::vector<Level>& levels, Memory& memory) {
  const Nanoseconds start = levels.front().time;
  const Nanoseconds width = (levels.back().time - start) / most_curve_samples + 1;
  for (auto first = levels.begin(); first != levels.end();) {
    const Nanoseconds stretch = (first->time - start) / width;
    const auto end = std::partition_point(first, levels.end(), [&](const Level& level) {
      return (level.time - start) / width == stretch;
    });
    const Level& highest = *std::ranges::max_element(first, end, {}, &Level::allocated);
    memory.add_curve_time_ns(highest.time);
    memory.add_curve_allocated_bytes(highest.allocated);
    memory.add_curve_reserved_bytes(
        std::ranges::max_element(first, end, {}, &Level::reserved)->reserved);
    first = end;
  }
}

void MemorySummary::write_live_blocks(Memory& memory) const {
  std::map<Symbol, Allocation> by_owner;
  for (const Block& block : blocks_) {
    if (block.allocated_at > memory.peak_time_ns() || block.released_at <= memory.peak_time_ns()) {
      continue;
    }
    Allocation& owned = by_owner[block.owner];
    owned.set_bytes(owned.bytes() + block.bytes);
    owned.set_count(owned.count() + 1);
  }
  std::vector<Allocation*> owners;
  for (auto& [owner, owned] : by_owner) {
    owned.set_name(std::string(owner.view()));
    owners.push_back(&owned);
  }
  std::ranges::stable_sort(owners, std::greater(), &Allocation::bytes);
  owners.resize(std::min(owners.size(), most_owners));
  for (Allocation* owned : owners) *memory.add_live_at_peak() = std::move(*owned);
}

}  // namespace tracemill::digest
