#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {

// A main database's tables of memory.
class DatabaseMemory {
 public:
  // The pool, just after an allocation or a release.
  struct Level {
    Nanoseconds time;
    std::int64_t in_use;
    std::int64_t reserved;
  };

  explicit DatabaseMemory(const Capture& capture);

  // For torch_npu's pool. A release is of the latest block.
  void allocate(std::string_view owner, std::int64_t bytes, const Level& level);
  void release(const Level& level);

  // What msprof records of the process, the graph engine and HCCL.
  void sample(Nanoseconds time, std::int64_t reserved);

 private:
  struct Block {
    std::int64_t owner;
    std::int64_t bytes;
    Level allocation;
  };

  void add_level(const Level& level);

  const Capture& capture_;
  DatabaseFile& file_;
  std::vector<Block> blocks_;
};

}  // namespace tracemill::synth
