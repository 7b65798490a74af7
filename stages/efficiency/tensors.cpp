#include "stages/efficiency/tensors.hpp"

#include <utility>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::efficiency {
namespace {

/// More than any device holds, and few enough that products of tensors stay finite as floats.
constexpr double most_elements = 1e13;

/// Removes the first entry of a list, and returns it without `prefix`.
std::string_view take_entry(std::string_view& list, char separator, std::string_view prefix = {}) {
  const std::size_t end = list.find(separator);
  std::string_view entry = trim(list.substr(0, end));
  list.remove_prefix(end == std::string_view::npos ? list.size() : end + 1);
  if (entry.starts_with(prefix)) entry.remove_prefix(prefix.size());
  return entry;
}

}  // namespace

double Tensor::elements() const {
  double product = sizes.empty() ? 0 : 1;
  for (const double size : sizes) product *= size;
  return product;
}

std::optional<double> Tensor::element_bytes() const {
  if (type == "FLOAT") return 4;
  if (type == "BOOL") return 1;
  if (type == "DOUBLE") return 8;
  // Every other name has its bits: BF16, UINT8, COMPLEX64, FLOAT8_E4M3FN.
  const std::string_view name = type.substr(0, type.find('_'));
  const auto bits = parse_integer(name.substr(name.find_last_not_of("0123456789") + 1));
  if (!bits || *bits < 1 || *bits > 128) return std::nullopt;
  return static_cast<double>(*bits) / 8;
}

std::optional<Tensors> parse_tensors(std::string_view shapes, std::string_view types,
                                     std::string_view formats) {
  Tensors tensors;
  while (!shapes.empty()) {
    Tensor tensor{.type = take_entry(types, ';', "DT_"),
                  .format = take_entry(formats, ';', "FORMAT_")};
    for (std::string_view sizes = take_entry(shapes, ';'); !sizes.empty();) {
      const auto size = parse_integer(take_entry(sizes, ','));
      if (!size || *size < 0) return std::nullopt;
      tensor.sizes.push_back(static_cast<double>(*size));
    }
    if (!(tensor.elements() <= most_elements)) return std::nullopt;
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

}  // namespace tracemill::efficiency
