#include "stages/efficiency/formulas.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "tracemill/ascend/hccl.hpp"
#include "tracemill/text.hpp"

namespace tracemill::efficiency {
namespace {

/// A tensor as a stack of matrices.
struct Matrices {
  double rows = 0;
  double columns = 0;
  double elements = 0;
  bool is_padded = false;
};

std::optional<Matrices> as_matrices(const Tensor& tensor) {
  if (tensor.elements() == 0) return std::nullopt;
  const auto last = tensor.sizes.rbegin();
  // FRACTAL_NZ is [..., columns / c, rows / r, r, c]. Some exports state the plain shape for it.
  const bool is_tiled = tensor.format.starts_with("FRACTAL_NZ");
  if (is_tiled && tensor.sizes.size() >= 4) {
    return Matrices{last[2] * last[1], last[3] * last[0], tensor.elements(), true};
  }
  return Matrices{tensor.sizes.size() > 1 ? last[1] : 1, last[0], tensor.elements()};
}

/// Whether two sizes are one, but for the padding of a tile.
bool fits(double a, bool a_is_padded, double b, bool b_is_padded) {
  constexpr double widest_tile = 64;
  return a == b || ((a > b ? a_is_padded : b_is_padded) && std::abs(a - b) < widest_tile);
}

/// 2mnk, where m takes in the batches. Either factor may be transposed.
std::optional<double> product_flops(const Matrices& left, const Matrices& right,
                                    const std::optional<Matrices>& result, bool is_grouped) {
  std::optional<double> found;
  for (auto [k, n] : {std::pair(right.rows, right.columns), std::pair(right.columns, right.rows)}) {
    const double inner =
        fits(left.columns, left.is_padded, k, right.is_padded) ? left.columns : left.rows;
    if (!fits(inner, left.is_padded, k, right.is_padded)) continue;
    double m = left.elements / inner;
    if (result) {
      if (!fits(result->columns, result->is_padded, n, right.is_padded)) continue;
      n = std::min(n, result->columns);
      // The result has more rows if the left factor is broadcast or gathered first, and fewer if
      // it is scattered afterwards. That of a grouped product may have a matrix for each expert.
      const double rows = result->elements / result->columns;
      if (fits(m, left.is_padded, rows, result->is_padded)) {
        m = std::min(m, rows);
      } else if (!is_grouped) {
        m = std::max(m, rows);
      }
    }
    const double flops = 2 * m * n * std::min(k, inner);
    if (found && *found != flops) return std::nullopt;
    found = flops;
  }
  return found;
}

std::optional<Formula> product(Arithmetic arithmetic, const Tensors& inputs,
                               const Tensors& outputs) {
  if (inputs.size() < 2) return std::nullopt;
  const bool is_grouped = arithmetic == Arithmetic::grouped_product;
  const auto left = as_matrices(inputs[0]);
  const auto right = as_matrices(inputs[1]);
  const auto result = outputs.empty() ? std::nullopt : as_matrices(outputs[0]);
  // With several results, the first two inputs may both be left factors.
  const bool has_lists = is_grouped && outputs.size() > 1 && outputs[1].sizes.size() > 1;
  if (!left || !right || has_lists) return std::nullopt;
  const auto flops = product_flops(*left, *right, result, is_grouped);
  if (!flops) return std::nullopt;
  // The experts' shares need not fill the left factor.
  return Formula{*flops, !is_grouped};
}

/// The multiplications for each element of the map on the filter's output side.
double filter_depth(const Tensor& filter) {
  const std::vector<double>& sizes = filter.sizes;
  // [input channels / c * window, output channels / n, n, c]
  if (filter.format.starts_with("FRACTAL_Z")) return sizes.front() * sizes.back();
  return filter.elements() / (filter.format.ends_with("CN") ? sizes.back() : sizes.front());
}

std::optional<Formula> convolution(std::string_view type, const Tensors& inputs,
                                   const Tensors& outputs) {
  const auto is_map = [](const Tensor& tensor) {
    return tensor.sizes.size() >= 4 && tensor.elements() > 0;
  };
  Tensors maps;
  std::ranges::copy_if(inputs, std::back_inserter(maps), is_map);
  if (maps.size() < 2 || outputs.empty() || !is_map(outputs[0])) return std::nullopt;

  const Tensor* filter = &maps[1];
  const Tensor* map = &outputs[0];
  if (contains(type, "backpropfilter")) {
    std::swap(filter, map);
  } else if (contains(type, "backpropinput")) {
    filter = &maps[0];
    map = &maps[1];
  } else if (contains(type, "transpose") || contains(type, "deconv")) {
    map = &maps[0];
  } else if (contains(type, "grad") || contains(type, "back")) {
    return std::nullopt;
  }
  // The tiled formats pad the channels, and spread a grouped filter over all of them.
  const bool is_padded = filter->format.starts_with("FRACTAL") || contains(map->format, "C1");
  return Formula{2 * map->elements() * filter_depth(*filter), !is_padded};
}

/// [batch, heads, query length, 8] in training kernels, or [tokens, heads, 8] for packed sequences.
const Tensor* softmax_statistics(const Tensors& inputs, const Tensors& outputs) {
  for (const Tensors* list : {&outputs, &inputs}) {
    for (const Tensor& tensor : *list) {
      const bool is_match =
          tensor.type == "FLOAT" && tensor.sizes.size() >= 3 && tensor.sizes.back() == 8;
      if (is_match) return &tensor;
    }
  }
  return nullptr;
}

/// Empty for packed sequences and paged caches, whose lengths are data.
std::optional<double> key_length(const std::vector<double>& query, const std::vector<double>& key,
                                 const Tensor* statistics) {
  constexpr double widest_head = 256;
  if (query.size() != key.size() || query.size() < 3 || query.size() > 4) return std::nullopt;
  if (statistics != nullptr && statistics->sizes.size() == 3) return std::nullopt;

  // The length is one of two axes. BNSD or BSND have it beside the heads, BSH or SBH the batch.
  const std::size_t first = query.size() - 3;
  const std::size_t second = first + 1;
  if (query.size() == 4 ? query[0] != key[0] : query[0] != key[0] && query[1] != key[1]) {
    return std::nullopt;
  }
  if (statistics != nullptr) {
    const double length = statistics->sizes[2];
    if (query[first] != query[second]) return key[query[first] == length ? first : second];
  } else if (query.size() == 3 && query[2] <= widest_head) {
    return std::nullopt;  // TND
  }
  // Decoding has one query for a longer key.
  for (const std::size_t axis : {second, first}) {
    if (query[axis] == 1 && key[axis] > 1) return key[axis];
  }
  return std::max(key[first], key[second]);
}

std::optional<Formula> attention(std::string_view type, const Tensors& inputs,
                                 const Tensors& outputs) {
  if (inputs.size() < 3 || contains(type, "paged")) return std::nullopt;
  const Tensor& query = inputs[0];
  const Tensor& key = inputs[1];
  const auto length = key_length(query.sizes, key.sizes, softmax_statistics(inputs, outputs));
  if (!length || key.elements() == 0) return std::nullopt;
  // Of the two products forward and the five backward, these run over the keys' and values' widths.
  const auto [by_key, by_value] = contains(type, "grad") ? std::pair(3, 2) : std::pair(1, 1);
  const double products = by_key + by_value * inputs[2].elements() / key.elements();
  return Formula{2 * query.elements() * *length * products, false};
}

}  // namespace

Arithmetic arithmetic_of(std::string_view type) {
  if (contains(type, "matmul") || contains(type, "gemm")) {
    if (hccl::names_a_fused_operator(type)) return Arithmetic::fused_product;
    return contains(type, "grouped") ? Arithmetic::grouped_product : Arithmetic::product;
  }
  if (contains(type, "conv2d") || contains(type, "conv3d") || contains(type, "convolution")) {
    return Arithmetic::convolution;
  }
  return contains(type, "attention") ? Arithmetic::attention : Arithmetic::other;
}

std::optional<Formula> flops_of(Arithmetic arithmetic, std::string_view type, const Tensors& inputs,
                                const Tensors& outputs) {
  switch (arithmetic) {
    case Arithmetic::product:
    case Arithmetic::grouped_product:
      return product(arithmetic, inputs, outputs);
    case Arithmetic::fused_product:
      // Those for experts exchange tokens in numbers that no shape shows.
      return contains(type, "grouped") ? std::nullopt : product(arithmetic, inputs, outputs);
    case Arithmetic::convolution:
      return convolution(type, inputs, outputs);
    case Arithmetic::attention:
      return attention(type, inputs, outputs);
    case Arithmetic::none:
    case Arithmetic::other:
      break;
  }
  return std::nullopt;
}

}  // namespace tracemill::efficiency
