// How much arithmetic and memory traffic a kernel stands for. docs/advice.md has the formulas.
#pragma once

#include <optional>
#include <string_view>

#include "tracemill/ascend/kernel_counters.hpp"
#include "tracemill/ascend/kernels.hpp"

namespace tracemill {

/// What a cube core does in a cycle: one product of two 16 by 16 matrices of 16-bit numbers.
constexpr double cube_flops_per_cycle = 8192;

// Digests store these two by number, so add to their ends.

enum class Arithmetic {
  none,  // leaves the cube units alone
  product,
  grouped_product,  // one for each expert
  fused_product,    // with a collective, whose time it includes
  convolution,
  attention,
  other,
};

enum class FlopsBasis {
  none,      // nothing gives them
  shapes,    // exact
  counters,  // what the hardware executed, or the shapes' figure if that is less
  at_most,   // by shapes that hide a mask, padding or unused rows
};

/// "grouped_product"; empty for none.
std::string_view to_string(Arithmetic arithmetic);
std::string_view to_string(FlopsBasis basis);

struct KernelWork {
  Arithmetic arithmetic = Arithmetic::none;
  FlopsBasis basis = FlopsBasis::none;
  double flops = 0;  // of the cube units
  /// Of the cube units for its data type, over that for 16 bits: 2 for INT8.
  double speed = 1;
  std::optional<double> bytes;  // if each tensor is read or written once
  double elements = 0;          // of its largest tensor
};

/// What holds for every call with the same type, core and tensors.
KernelWork work_by_shapes(const Kernel& kernel, KernelCounters& counters);
/// What the cube units did in this call, padding included. 0 if that was not counted.
double executed_flops(const Kernel& kernel, double speed, KernelCounters& counters);
/// Lets the counters cap a figure that is not exact, or stand in for one that is missing.
KernelWork with_executed(KernelWork work, double executed_flops);

/// All three together.
KernelWork work_of(const Kernel& kernel, KernelCounters& counters);

/// The clocks of the cube cores that the call used, added up. 0 if that was not counted.
double cube_megahertz(const Kernel& kernel, KernelCounters& counters);

}  // namespace tracemill
