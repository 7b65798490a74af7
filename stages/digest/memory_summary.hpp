// A capture's device memory: its peak, a coarse curve, and what was live at the peak.
#pragma once

#include <vector>

#include "proto/digest.pb.h"
#include "tracemill/ascend/memory.hpp"

namespace tracemill::digest {

class MemorySummary {
 public:
  void add(const MemorySample& sample);
  void add(const tracemill::Allocation& allocation);

  void write(Digest& digest);

 private:
  struct Level {
    Nanoseconds time = 0;
    std::int64_t allocated = 0;
    std::int64_t reserved = 0;
  };
  struct Block {
    Symbol owner;
    std::int64_t bytes = 0;
    Nanoseconds allocated_at = 0;
    Nanoseconds released_at = 0;
  };

  std::vector<Level>& fullest_record();
  static void write_curve(const std::vector<Level>& levels, Memory& memory);
  void write_live_blocks(Memory& memory) const;

  std::vector<Level> sampled_;
  std::vector<Level> of_pool_;  // as the allocations state it
  std::vector<Block> blocks_;
};

}  // namespace tracemill::digest
