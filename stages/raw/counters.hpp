// The hardware counters of each run, and the times and ratios that follow from them.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/raw/device_runs.hpp"
#include "stages/raw/records.hpp"

namespace tracemill::raw {

class RunCounters {
 public:
  struct Counts {
    std::uint64_t cycles = 0;
    std::array<std::uint64_t, 8> events{};
  };

  /// A record of a whole task, or of one of its blocks.
  struct Sample {
    Counts counts;
    Tick end_tick = 0;
    std::uint32_t run = 0;
    bool is_block = false;
    bool is_vector = false;
    bool is_mixed = false;
  };

  /// `mix_blocks` has a number for each run. `settings` must outlive this.
  RunCounters(const Context& context, const Settings& settings, bool has_wide_ids,
              std::span<const DeviceRun> runs, std::span<const std::uint32_t> mix_blocks);

  bool empty() const { return samples_.empty(); }
  /// `run` is an index in `runs`. Thread-safe.
  std::optional<Counters> of(std::uint32_t run, const KernelFacts& kernel) const;

 private:
  struct BlockSum {
    Counts counts;
    std::uint32_t blocks = 0;
  };

  void add(const Sample& sample, std::uint32_t mix_blocks);
  void read_frequencies(const Context& context);
  double megahertz_at(Tick tick) const;

  const Settings& settings_;
  std::deque<Sample> samples_;        // of whole tasks
  std::vector<std::uint32_t> slots_;  // by run: an index in `samples_`, or none
  absl::flat_hash_map<std::pair<std::uint32_t, bool>, BlockSum> sums_;  // by run and is_vector
  std::vector<std::pair<Tick, std::uint32_t>> frequencies_;
};

}  // namespace tracemill::raw
