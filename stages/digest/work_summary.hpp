// A capture's compute kernels, boiled down to the work that they did within its steps.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "proto/digest.pb.h"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"
#include "tracemill/ascend/kernel_work.hpp"

namespace tracemill::digest {

/// Kernels with the same type, core and tensors.
struct WorkShape {
  Symbol type;
  Symbol input_shapes;
  Symbol input_types;
  KernelKind kind = KernelKind::other;
  KernelWork work;
};

/// Kept for each kernel, because the steps are known only once the timeline has been read.
struct WorkCall {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::uint32_t shape = 0;
  std::uint32_t stream = 0;
  float executed_flops = 0;
  float shared = 0;  // the share of its time during which another kernel ran

  Nanoseconds shared_time() const { return static_cast<Nanoseconds>(double{shared} * duration); }
};

class WorkSummary {
 public:
  void add(const Kernel& kernel);
  /// `digest` must have its steps.
  void write(const Capture& capture, Digest& digest);

 private:
  void keep_calls_in_steps(const Digest& digest);
  void find_shared_time();
  void write_chip(const Capture& capture, Work& work) const;
  void write_shapes(Work& work) const;

  KernelCounters counters_;
  absl::flat_hash_map<std::array<Symbol, 7>, std::uint32_t> shape_numbers_;
  std::vector<WorkShape> shapes_;
  std::vector<WorkCall> calls_;
  double most_megahertz_ = 0;
};

/// A list of hundreds of tensors is cut short.
std::string abridged(Symbol text);

/// `calls` are by rising start.
void write_vector_runs(const std::vector<WorkShape>& shapes, const std::vector<WorkCall>& calls,
                       const Intervals& steps, Work& work);

}  // namespace tracemill::digest
