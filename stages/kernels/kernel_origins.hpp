// Finds the launch and the step of a kernel.
#pragma once

#include <optional>
#include <vector>

#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/context.hpp"

namespace tracemill {

class KernelOrigins {
 public:
  struct Origin {
    Symbol launch_name;                // empty without a launch
    const StepWindow* step = nullptr;  // null outside every step
  };

  void add(const Batch<Launch>& launches);
  void add(const Batch<StepWindow>& steps);
  /// Call once, after the last `add`.
  void index(const Context& context);

  const std::vector<StepWindow>& steps() const { return steps_; }
  /// Thread-safe.
  Origin find(const Kernel& kernel) const;

 private:
  struct LaunchedSlice {
    Nanoseconds start;
    Symbol name;
    Symbol launch_name;
    Nanoseconds launch_start;
  };

  /// The steps' markers, or their windows. They may overlap, and then the earliest counts.
  class Spans {
   public:
    void add(Nanoseconds start, Nanoseconds end, const StepWindow& step);
    void index();
    const StepWindow* holding(Nanoseconds time) const;

   private:
    struct Entry {
      Nanoseconds start;
      Nanoseconds latest_end;  // of this and all earlier entries
      const StepWindow* step;
    };
    std::vector<Entry> entries_;
  };

  const LaunchedSlice* slice_of(const Kernel& kernel) const;

  std::vector<LaunchedSlice> slices_;
  std::vector<StepWindow> steps_;
  Spans markers_;
  Spans windows_;
};

}  // namespace tracemill
