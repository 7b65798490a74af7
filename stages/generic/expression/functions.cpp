#include <array>
#include <cmath>

#include <fmt/core.h>
#include <re2/re2.h>

#include "stages/generic/expression/operations.hpp"
#include "stages/generic/mistakes.hpp"
#include "stages/generic/values.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

constexpr int max_decimals = 15;

ValueKind abs_kind(const Expression& call) {
  require_number(call.operands[0]);
  return call.operands[0].kind;
}

Value absolute(const Call& call) {
  const Value number = call[0];
  return is_operand(number) && number.real() < 0 ? subtract(Value::of_integer(0), number) : number;
}

ValueKind floor_kind(const Expression& call) {
  require_number(call.operands[0]);
  return ValueKind::integer;
}

Value floored(const Call& call) {
  Value number = call[0];
  if (!is_operand(number)) return {};
  if (number.kind() == ValueKind::integer) return number;
  // An epoch time just below a whole microsecond is that microsecond as a double.
  const Value whole = Value::of_integer(to_integer(std::floor(number.real())));
  return std::is_gt(compare(whole, number)) ? Value::of_integer(whole.integer() - 1) : whole;
}

ValueKind round_kind(const Expression& call) {
  require_number(call.operands[0]);
  if (call.operands.size() == 1) return ValueKind::integer;
  const Value& decimals = call.operands[1].literal;
  if (decimals.kind() != ValueKind::integer || decimals.integer() < 0 ||
      decimals.integer() > max_decimals) {
    throw Mistake(fmt::format("in {}, the decimals must be a number from 0 to {}", call.source,
                              max_decimals));
  }
  return ValueKind::real;
}

Value rounded(const Call& call) {
  const Value number = call[0];
  if (!is_operand(number)) return {};
  if (call.size() == 2) {
    return finite_or_null(round_to(number.real(), static_cast<int>(call[1].integer())));
  }
  return number.kind() == ValueKind::integer ? number
                                             : Value::of_integer(to_integer(number.real()));
}

/// The kind that holds each of the operands from `first` on.
ValueKind choice_kind(const Expression& call, std::size_t first) {
  std::optional<ValueKind> kind;
  for (const Expression& choice : std::span(call.operands).subspan(first)) {
    if (choice.form == Expression::Form::literal && choice.literal.is_null()) continue;
    kind = common_kind(kind.value_or(choice.kind), choice.kind);
  }
  return kind.value_or(ValueKind::null);
}

Value chosen(const Call& call, std::size_t operand) {
  const ValueKind kind = call.expression.kind;
  return widened(call.beside(kind, operand), kind);
}

ValueKind if_kind(const Expression& call) {
  require_condition(call.operands[0]);
  return choice_kind(call, 1);
}

Value either(const Call& call) {
  return chosen(call, is_true(call[0]) ? 1 : 2);
}

ValueKind coalesce_kind(const Expression& call) {
  return choice_kind(call, 0);
}

Value first_present(const Call& call) {
  for (std::size_t operand = 0; operand < call.size(); ++operand) {
    if (Value value = chosen(call, operand); !is_missing(value)) return value;
  }
  return {};
}

ValueKind extract_kind(const Expression& /*call*/) {
  return ValueKind::text;
}

Value extracted(const Call& call) {
  const Value subject = call[0];
  if (subject.is_null()) return {};
  const std::string text = subject.to_string();
  const RE2& pattern = *call.expression.pattern;
  const int group = std::min(pattern.NumberOfCapturingGroups(), 1);
  std::array<re2::StringPiece, 2> found;
  if (!pattern.Match(text, 0, text.size(), RE2::UNANCHORED, found.data(), group + 1)) return {};
  return Value::of_text(std::string(found[group]));
}

ValueKind number_kind(const Expression& /*call*/) {
  return ValueKind::real;
}

Value as_number(const Call& call) {
  const Value value = call[0];
  if (value.kind() != ValueKind::text) return widened(value, ValueKind::real);
  const std::optional<double> number = parse_real(trim(value.text()));
  return number ? Value::of_real(*number) : Value();
}

constexpr Operation function_table[] = {
    {"abs", 1, 1, abs_kind, absolute},
    {"coalesce", 2, SIZE_MAX, coalesce_kind, first_present},
    {"extract", 2, 2, extract_kind, extracted},
    {"floor", 1, 1, floor_kind, floored},
    {"if", 3, 3, if_kind, either},
    {"number", 1, 1, number_kind, as_number},
    {"round", 1, 2, round_kind, rounded},
};

}  // namespace

std::span<const Operation> functions() {
  return function_table;
}

}  // namespace tracemill::generic
