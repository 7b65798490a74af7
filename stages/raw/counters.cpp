#include "stages/raw/counters.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <tuple>

#include "stages/raw/series.hpp"

namespace tracemill::raw {
namespace {

/// The run of a task and context that was under way at the tick.
std::optional<std::uint32_t> run_at(std::span<const DeviceRun> runs, const TaskHeader& header,
                                    std::uint32_t context, Tick tick) {
  const auto ids = std::tuple(header.stream, header.task, context);
  const auto after = std::ranges::partition_point(runs, [&](const DeviceRun& run) {
    return run.ids() != ids ? run.ids() < ids : run.tick <= tick;
  });
  if (after == runs.begin() || after[-1].ids() != ids || after[-1].end_tick < tick) {
    return std::nullopt;
  }
  return static_cast<std::uint32_t>(after - runs.begin() - 1);
}

std::optional<RunCounters::Sample> decode_sample(const Record& record, bool has_wide_ids,
                                                 std::span<const DeviceRun> runs) {
  constexpr std::uint8_t task_kind = 40;
  constexpr std::uint8_t block_kind = 41;
  constexpr unsigned subtask_family = 4;
  constexpr std::uint8_t mixed_cube = 6;
  constexpr std::uint8_t mixed_vector = 7;
  const TaskHeader header = decode_header(record, has_wide_ids, false);
  if (header.kind != task_kind && header.kind != block_kind) return std::nullopt;

  RunCounters::Sample sample{.counts = {record.u64(32)},
                             .end_tick = record.u64(120),
                             .is_block = header.kind == block_kind};
  sample.counts.events = record.field<decltype(sample.counts.events)>(48);
  const unsigned family = record.u16(20) >> 13;
  const std::uint8_t type = record.u8(16);
  if (sample.is_block) {
    sample.is_vector = (record.u8(20) & 1) != 0;
  } else if (family == subtask_family) {
    sample.is_vector = type != 0 && type != mixed_cube;
    sample.is_mixed = type == mixed_cube || type == mixed_vector;
  } else {
    sample.is_vector = family != 0;
  }
  const std::uint32_t context = sample.is_block || family == subtask_family ? record.u16(18) : none;
  const std::optional<std::uint32_t> run = run_at(runs, header, context, sample.end_tick);
  if (!run) return std::nullopt;
  sample.run = *run;
  return sample;
}

double share(double part, double whole) {
  return whole == 0 ? 0 : part / whole;
}

CoreUse use_of(const RunCounters::Counts& counts, const Cores& cores, bool is_vector,
               std::uint32_t blocks, double megahertz) {
  const auto sum = [&](std::initializer_list<std::uint32_t> events) {
    double total = 0;
    for (std::size_t at = 0; at < std::min(cores.events.size(), counts.events.size()); ++at) {
      if (std::ranges::count(events, cores.events[at]) == 0) continue;
      total += static_cast<double>(counts.events[at]);
    }
    return total;
  };
  const auto cycles = static_cast<double>(counts.cycles);
  const double rounds = std::ceil(share(blocks, cores.count));
  return {.time_us = share(share(cycles, megahertz), blocks) * rounds,
          .cycles = counts.cycles,
          .arithmetic = share(is_vector ? sum({0x8}) : sum({0x416, 0x417}), cycles),
          .scalar = share(sum({0x9}), cycles),
          .mte1 = share(sum({0x302}), cycles),
          .mte2 = share(sum({0xC}), cycles),
          .output = share(is_vector ? sum({0xD}) : sum({0x303}), cycles),
          .cache_misses = share(sum({0x55}), sum({0x54}))};
}

}  // namespace

RunCounters::RunCounters(const Context& context, const Settings& settings, bool has_wide_ids,
                         std::span<const DeviceRun> runs, std::span<const std::uint32_t> mix_blocks)
    : settings_(settings), slots_(runs.size(), none) {
  if (!settings.counts_pipes) {
    if (find_stretches(context, layout::counters, true).empty()) return;
    context.report(not_decoded, place_of(context.capture(), layout::counters),
                   "left undecoded: of the hardware counters, only task-based PipeUtilization is");
    return;
  }
  stream_series(
      context, layout::counters,
      [&](const Record& record) { return decode_sample(record, has_wide_ids, runs); },
      [&](const Sample& sample) { add(sample, mix_blocks[sample.run]); });
  read_frequencies(context);
}

void RunCounters::add(const Sample& sample, std::uint32_t mix_blocks) {
  if (!sample.is_block) {
    slots_[sample.run] = static_cast<std::uint32_t>(samples_.size());
    samples_.push_back(sample);
    return;
  }
  if (mix_blocks == 0) return;
  BlockSum& sum = sums_[{sample.run, sample.is_vector}];
  if (sum.blocks == mix_blocks) return;
  ++sum.blocks;
  sum.counts.cycles += sample.counts.cycles;
  std::ranges::transform(sum.counts.events, sample.counts.events, sum.counts.events.begin(),
                         std::plus());
}

void RunCounters::read_frequencies(const Context& context) {
  constexpr std::uint32_t most_entries = 55;
  using Entries = decltype(frequencies_);
  stream_series(
      context, layout::frequencies,
      [](const Record& record) {
        Entries entries(record.count(0, most_entries).value_or(0));
        for (std::size_t at = 0; at < entries.size(); ++at) {
          entries[at] = {record.u64(8 + 16 * at), record.u32(16 + 16 * at)};
        }
        return std::optional(std::move(entries));
      },
      [this](const Entries& entries) {
        frequencies_.insert(frequencies_.end(), entries.begin(), entries.end());
      });
  if (std::ranges::count(frequencies_, 0U, &Entries::value_type::second) > 0) frequencies_.clear();
  std::ranges::stable_sort(frequencies_, {}, &Entries::value_type::first);
}

double RunCounters::megahertz_at(Tick tick) const {
  const auto later = std::ranges::partition_point(
      frequencies_, [tick](const auto& entry) { return entry.first <= tick; });
  return later == frequencies_.begin() ? settings_.core_megahertz : std::prev(later)->second;
}

std::optional<Counters> RunCounters::of(std::uint32_t run, const KernelFacts& kernel) const {
  if (slots_[run] == none) return std::nullopt;
  const Sample& sample = samples_[slots_[run]];
  Counters counters;
  const auto fill = [&](bool is_vector, const Counts& counts, std::uint32_t blocks) {
    (is_vector ? counters.vector : counters.cube) =
        use_of(counts, is_vector ? settings_.vector : settings_.cube, is_vector, blocks,
               megahertz_at(sample.end_tick));
  };
  fill(sample.is_vector, sample.counts, kernel.blocks);
  const auto other = sums_.find(std::pair(run, !sample.is_vector));
  if (sample.is_mixed && other != sums_.end()) {
    fill(!sample.is_vector, other->second.counts, kernel.mix_blocks);
  }
  return counters;
}

}  // namespace tracemill::raw
