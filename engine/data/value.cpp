#include "tracemill/value.hpp"

#include "tracemill/numbers.hpp"

namespace tracemill {

Value Value::of_integer(std::int64_t number) {
  Value value;
  value.kind_ = ValueKind::integer;
  value.integer_ = number;
  return value;
}

Value Value::of_real(double number) {
  Value value;
  value.kind_ = ValueKind::real;
  value.real_ = number;
  return value;
}

Value Value::of_time(Nanoseconds time) {
  Value value = of_integer(time);
  value.kind_ = ValueKind::time;
  return value;
}

Value Value::of_view(std::string_view text) {
  Value value;
  value.kind_ = ValueKind::text;
  value.view_ = text;
  return value;
}

Value Value::of_text(std::string text) {
  Value value = of_view({});
  value.owned_ = std::move(text);
  return value;
}

double Value::real() const {
  if (kind_ == ValueKind::real) return real_;
  return static_cast<double>(integer_) / (kind_ == ValueKind::time ? 1000 : 1);
}

std::string Value::to_string() const {
  std::string shown;
  switch (kind_) {
    case ValueKind::integer:
      append_integer(shown, integer_);
      break;
    case ValueKind::real:
      append_real(shown, real_);
      break;
    case ValueKind::time:
      append_microseconds(shown, integer_);
      break;
    case ValueKind::text:
      shown = text();
      break;
    case ValueKind::null:
      break;
  }
  return shown;
}

std::optional<std::size_t> find_column(std::span<const Column> columns, std::string_view name) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].name == name) return index;
  }
  return std::nullopt;
}

}  // namespace tracemill
