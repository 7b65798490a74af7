#include "stages/kernels/kernel_origins.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "stages/kernels/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

/// op_summary and the timeline round the same start differently.
constexpr Nanoseconds start_tolerance = 2;

class KernelSteps {
 public:
  explicit KernelSteps(Context& context) : context_(context) {}

  void take_steps(const Batch<StepWindow>& steps) { origins_.add(steps); }
  void take_launches(const Batch<Launch>& launches) {
    if (origins_.steps().has_markers()) origins_.add(launches);
  }

  void take_kernels(const Batch<Kernel>& kernels) {
    // Finished results may number their steps even though no timeline is there to mark them.
    if (!origins_.steps().has_markers() && supplies(context_.capture(), Supply::results)) {
      return context_.emit(kernels);
    }
    origins_.index(context_);
    context_.defer([this, kernels] { return placed(kernels); },
                   [this](std::vector<Kernel> result) { context_.emit(std::move(result)); });
  }

 private:
  std::vector<Kernel> placed(const Batch<Kernel>& kernels) const {
    std::vector<Kernel> result(kernels.begin(), kernels.end());
    model::NearSearch search;
    for (Kernel& kernel : result) {
      if (kernel.step) continue;
      if (const StepWindow* const step = origins_.find(kernel, search).step)
        kernel.step = step->step;
    }
    return result;
  }

  Context& context_;
  KernelOrigins origins_;
};

}  // namespace

void KernelOrigins::add(const Batch<Launch>& launches) {
  for (const Launch& launch : launches) {
    if (!launch.on_device()) continue;
    slices_.push_back({launch.start, launch.name, launch.launch_name, launch.launch_start});
  }
}

void KernelOrigins::index(const Context& context) {
  if (std::exchange(is_indexed_, true)) return;
  context.sort(slices_,
               [](const LaunchedSlice& a, const LaunchedSlice& b) { return a.start < b.start; });
}

KernelOrigins::Origin KernelOrigins::find(const Kernel& kernel, model::NearSearch& search) const {
  Origin origin;
  const LaunchedSlice* const slice = slice_of(kernel, search);
  if (slice != nullptr) origin.launch_name = slice->launch_name;
  if (kernel.step && steps_.has_markers()) {
    origin.step = steps_.by_number(*kernel.step);
    return origin;
  }
  if (slice != nullptr) origin.step = steps_.by_marker(slice->launch_start);
  if (origin.step == nullptr) origin.step = steps_.by_window(kernel.start);
  return origin;
}

const KernelOrigins::LaunchedSlice* KernelOrigins::slice_of(const Kernel& kernel,
                                                            model::NearSearch& search) const {
  const auto distance = [&](const LaunchedSlice& slice) {
    return std::abs(slice.start - kernel.start);
  };
  const LaunchedSlice* nearest = nullptr;
  auto slice = search.lower_bound(slices_, kernel.start - start_tolerance, &LaunchedSlice::start);
  for (; slice != slices_.end() && slice->start <= kernel.start + start_tolerance; ++slice) {
    if (slice->name != kernel.name) continue;
    if (nearest == nullptr || distance(*slice) < distance(*nearest)) nearest = &*slice;
  }
  return nearest;
}

void register_kernel_steps(Registry& registry) {
  registry
      .add<KernelSteps>("kernel_steps", Scope::capture,
                        "Gives each kernel that states no step the one whose marker holds its "
                        "launch, or else whose window holds its start.")
      .input("steps", &KernelSteps::take_steps, "the windows", Need::optional)
      .input("launches", &KernelSteps::take_launches, "for when each was launched", Need::optional)
      .input("kernels", &KernelSteps::take_kernels, "from any number of readers")
      .output<Kernel>("the same kernels, in order");
}

}  // namespace tracemill
