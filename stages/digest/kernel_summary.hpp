// A capture's compute kernels, boiled down to statistics by type and by shape.
#pragma once

#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "proto/digest.pb.h"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/ascend/kernels.hpp"

namespace tracemill::digest {

class KernelSummary {
 public:
  void add(const Kernel& kernel);

  /// When any kernel ran; not merged.
  Intervals busy_times() const;
  /// `digest` must have its steps and its activity.
  void write(Digest& digest) const;

 private:
  struct Type {
    Symbol name;
    Symbol core;
    std::int64_t calls = 0;
    Nanoseconds total = 0;
    Nanoseconds shortest = 0;
    Nanoseconds longest = 0;
  };
  struct Shape {
    float elements = 0;  // of one call's inputs
    std::int64_t calls = 0;
    Nanoseconds total = 0;
  };
  /// Kept for each kernel, because the steps are known only once the timeline has been read.
  struct Run {
    Nanoseconds start = 0;
    Nanoseconds duration = 0;
    std::uint32_t type = 0;
    float elements = 0;
  };

  void write_steps(Digest& digest, const std::vector<int>& position_of_type) const;
  void write_activity(Activity& activity) const;
  void write_shapes(Digest& digest, const std::vector<int>& position_of_type) const;

  std::vector<Type> types_;
  absl::flat_hash_map<Symbol, std::uint32_t> type_named_;
  absl::flat_hash_map<std::tuple<std::uint32_t, Symbol, Symbol>, Shape> shapes_;
  std::vector<Run> runs_;
};

}  // namespace tracemill::digest
