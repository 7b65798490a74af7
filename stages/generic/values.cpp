#include "stages/generic/values.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

namespace tracemill::generic {
namespace {

using Wide = __int128_t;

constexpr std::int64_t nanoseconds_per_microsecond = 1000;
constexpr double integer_limit = 0x1p63;
/// Below this, different times are different doubles in microseconds.
constexpr Nanoseconds distinct_time_limit = Nanoseconds{1} << 50;

[[noreturn]] void overflow() {
  throw std::overflow_error("a result does not fit in 64 bits; multiply by 1.0 to use reals");
}

std::int64_t narrowed(Wide number) {
  if (number != static_cast<std::int64_t>(number)) overflow();
  return static_cast<std::int64_t>(number);
}

bool is_whole(double number) {
  return std::abs(number) < integer_limit && number == std::trunc(number);
}

bool is_exact(const Value& number) {
  return number.kind() != ValueKind::real || is_whole(number.real());
}

Wide nanoseconds(const Value& number) {
  if (number.kind() == ValueKind::time) return number.integer();
  if (number.kind() == ValueKind::integer) {
    return Wide{number.integer()} * nanoseconds_per_microsecond;
  }
  const double whole = std::trunc(number.real());
  return Wide{to_integer(whole)} * nanoseconds_per_microsecond +
         to_integer((number.real() - whole) * nanoseconds_per_microsecond);
}

template <class Operation>
Value additive(const Value& a, const Value& b, Operation operation) {
  if (!is_operand(a) || !is_operand(b)) return {};
  switch (common_kind(a.kind(), b.kind())) {
    case ValueKind::time:
      return Value::of_time(narrowed(operation(nanoseconds(a), nanoseconds(b))));
    case ValueKind::integer:
      return Value::of_integer(narrowed(operation(Wide{a.integer()}, Wide{b.integer()})));
    default:
      return finite_or_null(operation(a.real(), b.real()));
  }
}

template <class Number>
void append_tagged(std::string& key, char tag, Number number) {
  key += tag;
  key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

int sort_class(const Value& value) {
  if (is_missing(value)) return 0;
  return value.kind() == ValueKind::text ? 2 : 1;
}

}  // namespace

std::string_view kind_name(ValueKind kind) {
  switch (kind) {
    case ValueKind::integer:
      return "integer";
    case ValueKind::real:
      return "real";
    case ValueKind::time:
      return "time";
    case ValueKind::text:
      return "text";
    case ValueKind::null:
      break;
  }
  return "any";
}

bool is_missing(const Value& value) {
  return value.is_null() || (value.kind() == ValueKind::real && std::isnan(value.real()));
}

Value finite_or_null(double number) {
  return std::isfinite(number) ? Value::of_real(number) : Value();
}

Value owned(const Value& value) {
  return value.kind() == ValueKind::text ? Value::of_text(std::string(value.text())) : value;
}

std::weak_ordering compare(const Value& a, const Value& b) {
  if (is_missing(a) || sort_class(a) != sort_class(b)) return sort_class(a) <=> sort_class(b);
  if (a.kind() == ValueKind::text) return a.text() <=> b.text();
  if (is_exact(a) && is_exact(b)) return nanoseconds(a) <=> nanoseconds(b);
  return std::weak_order(a.real(), b.real());
}

void append_key(std::string& key, const Value& value) {
  const bool is_time = value.kind() == ValueKind::time;
  if (is_missing(value)) {
    key += 'n';
  } else if (value.kind() == ValueKind::text) {
    append_tagged(key, 's', static_cast<std::uint32_t>(value.text().size()));
    key += value.text();
  } else if (value.kind() == ValueKind::integer) {
    append_tagged(key, 'i', value.integer());
  } else if (is_time && value.integer() % nanoseconds_per_microsecond == 0) {
    append_tagged(key, 'i', value.integer() / nanoseconds_per_microsecond);
  } else if (is_time && std::abs(value.integer() / distinct_time_limit) > 0) {
    append_tagged(key, 't', value.integer());
  } else if (is_whole(value.real())) {
    append_tagged(key, 'i', static_cast<std::int64_t>(value.real()));
  } else {
    append_tagged(key, 'r', value.real());
  }
}

ValueKind common_kind(ValueKind a, ValueKind b) {
  if (a == b) return a;
  const auto either = [&](ValueKind kind) { return a == kind || b == kind; };
  if (either(ValueKind::null) || either(ValueKind::text)) return ValueKind::null;
  return either(ValueKind::time) ? ValueKind::time : ValueKind::real;
}

Value widened(Value value, ValueKind kind) {
  if (value.kind() == kind || value.kind() == ValueKind::text || is_missing(value)) return value;
  if (kind == ValueKind::time) return Value::of_time(narrowed(nanoseconds(value)));
  return kind == ValueKind::real ? Value::of_real(value.real()) : value;
}

Value add(const Value& a, const Value& b) {
  return additive(a, b, [](auto left, auto right) { return left + right; });
}

Value subtract(const Value& a, const Value& b) {
  return additive(a, b, [](auto left, auto right) { return left - right; });
}

Value multiply(const Value& a, const Value& b) {
  if (!is_operand(a) || !is_operand(b)) return {};
  if (common_kind(a.kind(), b.kind()) == ValueKind::integer) {
    return Value::of_integer(narrowed(Wide{a.integer()} * b.integer()));
  }
  return finite_or_null(a.real() * b.real());
}

Value divide(const Value& a, const Value& b) {
  if (!is_operand(a) || !is_operand(b)) return {};
  return finite_or_null(a.real() / b.real());
}

Value remainder(const Value& a, const Value& b) {
  if (!is_operand(a) || !is_operand(b) || b.real() == 0) return {};
  if (common_kind(a.kind(), b.kind()) == ValueKind::integer) {
    return Value::of_integer(narrowed(Wide{a.integer()} % b.integer()));
  }
  return finite_or_null(std::fmod(a.real(), b.real()));
}

bool is_operand(const Value& value) {
  if (value.kind() == ValueKind::text) {
    throw std::runtime_error(fmt::format("'{}' is text, where a number is needed", value.text()));
  }
  return !is_missing(value);
}

std::int64_t to_integer(double number) {
  if (!is_whole(std::round(number))) overflow();
  return std::llround(number);
}

}  // namespace tracemill::generic
