// Finds the launch and the step of a kernel.
#pragma once

#include <vector>

#include "stages/model/near_search.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/step_index.hpp"
#include "tracemill/context.hpp"

namespace tracemill {

class KernelOrigins {
 public:
  struct Origin {
    Symbol launch_name;                // empty without a launch
    const StepWindow* step = nullptr;  // null outside every step
  };

  void add(const Batch<Launch>& launches);
  void add(const Batch<StepWindow>& steps) { steps_.add(steps); }
  /// Call after the last `add`.
  void index(const Context& context);

  const StepIndex& steps() const { return steps_; }
  /// A step that the kernel states counts. Thread-safe, with a `search` for each thread.
  Origin find(const Kernel& kernel, model::NearSearch& search) const;

 private:
  struct LaunchedSlice {
    Nanoseconds start;
    Symbol name;
    Symbol launch_name;
    Nanoseconds launch_start;
  };

  const LaunchedSlice* slice_of(const Kernel& kernel, model::NearSearch& search) const;

  std::vector<LaunchedSlice> slices_;
  StepIndex steps_;
  bool is_indexed_ = false;
};

}  // namespace tracemill
