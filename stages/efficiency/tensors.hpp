// A kernel's tensors, from the three lists in which the profiler describes them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace tracemill::efficiency {

struct Tensor {
  std::vector<double> sizes;  // none for a scalar, or an optional tensor that was left out
  std::string_view type;      // FLOAT16, without DT_
  std::string_view format;    // FRACTAL_NZ, without FORMAT_

  /// 0 without sizes.
  double elements() const;
  /// Empty for a type that is not known.
  std::optional<double> element_bytes() const;
};

using Tensors = std::vector<Tensor>;

/// Empty if any size is unknown or absurd.
std::optional<Tensors> parse_tensors(std::string_view shapes, std::string_view types,
                                     std::string_view formats);

}  // namespace tracemill::efficiency
