
#include <algorithm>
#include <array>

#include "stages/generic/values.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

constexpr std::array by_width{ValueKind::null, ValueKind::integer, ValueKind::time, ValueKind::real,
                              ValueKind::text};

bool says_nothing(std::string_view cell) {
  constexpr auto spellings = std::to_array<std::string_view>({"", "n/a", "nan", "inf", "-inf"});
  return cell.size() <= spellings.back().size() &&
         std::ranges::find(spellings, to_lower(cell)) != spellings.end();
}

}  // namespace

std::optional<ValueKind> parse_kind(std::string_view name) {
  for (const ValueKind kind : by_width) {
    if (kind != ValueKind::null && kind_name(kind) == name) return kind;
  }
  return std::nullopt;
}

bool names_microseconds(std::string_view column) {
  const std::string name = to_lower(column);
  return name.ends_with("_us") || name.ends_with(" us") || name.ends_with("(us)");
}

ValueKind kind_of_cell(std::string_view cell, bool in_microseconds) {
  cell = trim(cell);
  if (says_nothing(cell)) return ValueKind::null;
  if (in_microseconds && parse_microseconds(cell)) return ValueKind::time;
  if (cell.find_first_not_of("0123456789") == std::string_view::npos) {
    const bool padded = cell.size() > 1 && cell.front() == '0';
    return !padded && parse_integer(cell) ? ValueKind::integer : ValueKind::text;
  }
  if (parse_integer(cell)) return ValueKind::integer;
  return parse_real(cell) ? ValueKind::real : ValueKind::text;
}

ValueKind widen(ValueKind a, ValueKind b) {
  return std::ranges::find(by_width, a) < std::ranges::find(by_width, b) ? b : a;
}

Value cell_as(std::string_view cell, ValueKind kind) {
  if (kind == ValueKind::text) return cell.empty() ? Value() : Value::of_view(cell);
  cell = trim(cell);
  if (kind == ValueKind::real) {
    const std::optional<double> real = parse_real(cell);
    return real ? Value::of_real(*real) : Value();
  }
  const bool is_time = kind == ValueKind::time;
  // pandas writes the integers of a column that has gaps as 12.0.
  if (!is_time && cell.ends_with(".0")) cell.remove_suffix(2);
  const std::optional<std::int64_t> whole =
      is_time ? parse_microseconds(cell) : parse_integer(cell);
  if (!whole) return {};
  return is_time ? Value::of_time(*whole) : Value::of_integer(*whole);
}

}  // namespace tracemill::generic
