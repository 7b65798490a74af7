#include "tracemill/ascend/kernel_work.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>

#include "stages/efficiency/formulas.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

using efficiency::Tensor;
using efficiency::Tensors;

/// Chips with one kind of core leave the prefix off.
struct CubeCounter {
  explicit CubeCounter(const std::string& name) : prefixed("aic_" + name), plain(name) {}

  double read(const Kernel& kernel, KernelCounters& counters) const {
    const auto value = counters.read(kernel, prefixed);
    return std::max(0.0, value ? *value : counters.read(kernel, plain).value_or(0));
  }

  KernelCounter prefixed;
  KernelCounter plain;
};

bool has_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

std::optional<double> bytes_of(const Tensors& tensors) {
  double total = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.elements() == 0) continue;
    const auto each = tensor.element_bytes();
    if (!each) return std::nullopt;
    total += tensor.elements() * *each;
  }
  return total;
}

std::optional<double> traffic(std::string_view type, KernelKind kind, const Tensors& inputs,
                              const Tensors& outputs) {
  const auto read = bytes_of(inputs);
  const auto written = bytes_of(outputs);
  if (!read || !written) return std::nullopt;
  double bytes = *read + *written;
  if (kind == KernelKind::matrix) return bytes > 0 ? std::optional(bytes) : std::nullopt;

  if (has_any(type, {"scatter", "indexput", "indexadd", "indexfill", "inplace", "viewcopy", "cache",
                     "assign", "slicewrite"})) {
    // These touch an unknown part of their target, unless the AI CPU copies all of it.
    if (kind != KernelKind::aicpu) return std::nullopt;
  } else if (has_any(type, {"gather", "slice", "strided", "index", "embedding"})) {
    bytes = *written + std::min(*read, *written);
  } else if (type.ends_with("like")) {
    bytes = *written;
  } else if (type.starts_with("applyadam") && *written == 0 && inputs.size() > 3) {
    // It updates the weights and both moments in place, and lists no outputs.
    bytes += *bytes_of({inputs.begin(), inputs.begin() + 3});
  }
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

double cube_speed(const Kernel& kernel, Arithmetic arithmetic, const Tensors& inputs,
                  KernelCounters& counters) {
  static const KernelCounter hf32("HF32 Eligible");
  // A convolution's first input may be a list of sizes.
  const auto factor =
      std::ranges::find_if(inputs, [](const Tensor& tensor) { return tensor.sizes.size() > 1; });
  const double bytes = factor == inputs.end() ? 2 : factor->element_bytes().value_or(2);
  if (bytes <= 2) return 2 / bytes;
  if (!factor->type.starts_with("FLOAT")) return 1;
  // Frameworks allow HF32 for convolutions unless told otherwise.
  const std::string_view flag = counters.text(kernel, hf32);
  return flag == "YES" || (flag != "NO" && arithmetic == Arithmetic::convolution) ? 0.5 : 0.25;
}

}  // namespace

std::string_view to_string(Arithmetic arithmetic) {
  constexpr auto names = std::to_array<std::string_view>(
      {"", "product", "grouped_product", "fused_product", "convolution", "attention", "other"});
  return names.at(static_cast<std::size_t>(arithmetic));
}

std::string_view to_string(FlopsBasis basis) {
  constexpr auto names = std::to_array<std::string_view>({"", "shapes", "counters", "at_most"});
  return names.at(static_cast<std::size_t>(basis));
}

KernelWork work_by_shapes(const Kernel& kernel, KernelCounters& counters) {
  KernelKind kind = kind_of(kernel);
  if (kind == KernelKind::communication || kind == KernelKind::drives_communication) return {};
  // Only the counters give away an operator that uses the cube units under a name of its own.
  if (kind == KernelKind::vector && kernel.core == "AI_CORE" &&
      executed_flops(kernel, 1, counters) > 0) {
    kind = KernelKind::matrix;
  }
  const std::string type = to_lower(kernel.type.view());
  KernelWork work;
  if (kind == KernelKind::matrix) work.arithmetic = efficiency::arithmetic_of(type);

  const auto inputs = efficiency::parse_tensors(
      kernel.input_shapes.view(), kernel.input_types.view(), kernel.input_formats.view());
  const auto outputs = efficiency::parse_tensors(
      kernel.output_shapes.view(), kernel.output_types.view(), kernel.output_formats.view());
  if (!inputs || !outputs) return work;
  for (const Tensors* list : {&*inputs, &*outputs}) {
    for (const Tensor& tensor : *list) work.elements = std::max(work.elements, tensor.elements());
  }
  work.bytes = traffic(type, kind, *inputs, *outputs);
  if (kind != KernelKind::matrix) return work;

  work.speed = cube_speed(kernel, work.arithmetic, *inputs, counters);
  if (const auto formula = flops_of(work.arithmetic, type, *inputs, *outputs)) {
    work.flops = formula->flops;
    work.basis = formula->is_exact ? FlopsBasis::shapes : FlopsBasis::at_most;
  } else if (work.arithmetic == Arithmetic::attention) {
    work.bytes.reset();  // its inputs may be the whole of a paged cache
  }
  return work;
}

double cube_megahertz(const Kernel& kernel, KernelCounters& counters) {
  static const KernelCounter core_time("aicore_time_us");
  static const CubeCounter cycles("total_cycles");
  // From one slow core to many fast ones. Beyond that, the two counters disagree.
  constexpr double least_megahertz = 100;
  constexpr double most_megahertz = 128 * 4000;
  const double microseconds = counters.read(kernel, core_time).value_or(0);
  const double megahertz = microseconds > 0 ? cycles.read(kernel, counters) / microseconds : 0;
  return megahertz >= least_megahertz && megahertz <= most_megahertz ? megahertz : 0;
}

double executed_flops(const Kernel& kernel, double speed, KernelCounters& counters) {
  static const CubeCounter mac_time("mac_time_us");
  static const CubeCounter operations("cube_fops");
  constexpr double most_flops = 1e24;
  double flops = mac_time.read(kernel, counters) * cube_megahertz(kernel, counters) *
                 cube_flops_per_cycle * speed;
  if (flops == 0) flops = kernel.cube_fops ? *kernel.cube_fops : operations.read(kernel, counters);
  return flops > 0 && flops <= most_flops ? flops : 0;
}

KernelWork with_executed(KernelWork work, double executed_flops) {
  if (executed_flops <= 0 || work.basis == FlopsBasis::shapes) return work;
  work.flops =
      work.basis == FlopsBasis::none ? executed_flops : std::min(work.flops, executed_flops);
  work.basis = FlopsBasis::counters;
  return work;
}

KernelWork work_of(const Kernel& kernel, KernelCounters& counters) {
  const KernelWork work = work_by_shapes(kernel, counters);
  if (work.arithmetic == Arithmetic::none || work.basis == FlopsBasis::shapes) return work;
  return with_executed(work, executed_flops(kernel, work.speed, counters));
}

}  // namespace tracemill
