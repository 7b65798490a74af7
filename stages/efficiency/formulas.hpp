// FLOPs from shapes. A kernel table has no attributes, such as transposition, layout or stride, so
// each formula finds them from how the tensors fit together, and gives nothing if they do not.
#pragma once

#include <optional>
#include <string_view>

#include "stages/efficiency/tensors.hpp"
#include "tracemill/ascend/kernel_work.hpp"

namespace tracemill::efficiency {

struct Formula {
  double flops = 0;
  bool is_exact = false;  // rather than an upper bound
};

/// `type` is in lower case, here and below. `other` if it has no formula.
Arithmetic arithmetic_of(std::string_view type);

std::optional<Formula> flops_of(Arithmetic arithmetic, std::string_view type, const Tensors& inputs,
                                const Tensors& outputs);

}  // namespace tracemill::efficiency
