#include "tools/synth/writers/core_work.hpp"

#include <algorithm>
#include <initializer_list>

namespace tracemill::synth {
namespace {

// The pipes that multiply and that load are busy for as long as the kernel's work needs.
KernelWork work_on_chip(const Chip& chip, const Execution& execution, double clock_share) {
  const Kernel& kernel = *execution.operation->kernel;
  const Nanoseconds busy = scaled(execution.device.duration(), busy_share);
  const double portion = execution.work.factor / static_cast<double>(busy);
  const double multiplying = portion * kernel.flops / chip.flop_per_nanosecond() / clock_share;
  const double loading = portion * kernel.bytes / chip.bytes_per_nanosecond;
  const auto on_cores = [&](int cores, std::initializer_list<double> shares) {
    CoreWork work{.busy = busy,
                  .cycles = scaled(busy, clock_share * cores * chip.megahertz / 1000)};
    work.pipes.reserve(shares.size());
    for (const double needed : shares) {
      const double share = std::min(needed, 1.0);
      work.pipes.push_back({scaled(busy, share), share});
    }
    return work;
  };
  KernelWork work;
  if (kernel.uses_cube()) {
    work.cube = on_cores(chip.cube_cores, {multiplying, 0.3, 0.6 * multiplying,
                                           std::max(0.95 * loading, 0.8 * multiplying), 0.1});
  }
  if (kernel.core == vector_core) {
    work.vector = on_cores(chip.vector_cores(), {0.15, 0.05, 0.9 * loading, 0.45 * loading});
  } else if (kernel.core == mixed_cube_core) {
    work.vector = on_cores(chip.vector_cores(), {0.7, 0.2, 0.4, 0.2});
  }
  return work;
}

CoreWork arbitrary_work(const Capture& capture, const Execution& execution, int pipes,
                        double clock_share) {
  constexpr int cycles_per_nanosecond = 43;
  const Nanoseconds busy = scaled(execution.device.duration(), busy_share);
  CoreWork work{.busy = busy, .cycles = scaled(busy * cycles_per_nanosecond, clock_share)};
  work.pipes.reserve(pipes);
  for (int pipe = 0; pipe < pipes; ++pipe) {
    const int thousandths = capture.decoration(execution.serial * pipes + pipe, 1000);
    work.pipes.push_back({busy * thousandths / 1000, thousandths / 1000.0});
  }
  return work;
}

}  // namespace

KernelWork work_of(const Capture& capture, const Execution& execution, double clock_share) {
  if (const Chip* chip = capture.options().chip) return work_on_chip(*chip, execution, clock_share);
  const Kernel& kernel = *execution.operation->kernel;
  KernelWork work;
  if (kernel.uses_cube()) work.cube = arbitrary_work(capture, execution, cube_pipes, clock_share);
  if (kernel.core != cube_core) {
    work.vector = arbitrary_work(capture, execution, vector_pipes, clock_share);
  }
  return work;
}

int blocks_of(const Capture& capture, const Kernel& kernel) {
  if (capture.options().chip != nullptr && kernel.core == ai_cpu) return 1;
  return kernel.uses_cube() ? capture.chip().cube_cores : capture.chip().vector_cores();
}

}  // namespace tracemill::synth
