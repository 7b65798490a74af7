// An expression is refused with a message, or gives values of the kind that it declares.
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <string_view>

#include "stages/generic/expression/expression.hpp"
#include "stages/generic/mistakes.hpp"

namespace {

using tracemill::Value;
using tracemill::ValueKind;

/// Ordinary values, the extremes, and nulls.
tracemill::Rows sample_rows() {
  using Limits = std::numeric_limits<std::int64_t>;
  tracemill::Table table({{"name", ValueKind::text},
                          {"calls", ValueKind::integer},
                          {"ratio", ValueKind::real},
                          {"duration_us", ValueKind::time}});
  for (const std::int64_t number :
       {std::int64_t{7}, std::int64_t{0}, std::int64_t{-1}, Limits::min(), Limits::max()}) {
    table.add(Value::of_view(number > 0 ? "MatMul-op12" : "\xFF"));
    table.add(Value::of_integer(number));
    table.add(Value::of_real(static_cast<double>(number) * 1e280));
    table.add(Value::of_time(number));
  }
  for (int column = 0; column < 4; ++column) table.add(Value());
  return table.take();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace generic = tracemill::generic;
  static const tracemill::Rows rows = sample_rows();
  generic::Expression expression;
  try {
    expression = generic::resolve(
        generic::parse_expression({reinterpret_cast<const char*>(data), size}), &rows.columns());
  } catch (const generic::Mistake& mistake) {
    if (std::string_view(mistake.what()).empty()) std::abort();
    return 0;
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Value value;
    try {
      value = evaluate(expression, rows, row);
    } catch (const std::overflow_error&) {
      continue;
    }
    const bool as_declared = expression.kind == ValueKind::null || value.kind() == expression.kind;
    if (!value.is_null() && !as_declared) std::abort();
  }
  return 0;
}
