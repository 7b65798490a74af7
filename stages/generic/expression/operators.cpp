#include <fmt/core.h>
#include <re2/re2.h>

#include "stages/generic/expression/operations.hpp"
#include "stages/generic/mistakes.hpp"
#include "stages/generic/values.hpp"

namespace tracemill::generic {
namespace {

Value truth(bool holds) {
  return Value::of_integer(holds ? 1 : 0);
}

ValueKind takes_anything(const Expression& /*call*/) {
  return ValueKind::integer;
}

ValueKind takes_conditions(const Expression& call) {
  for (const Expression& operand : call.operands) require_condition(operand);
  return ValueKind::integer;
}

ValueKind takes_comparables(const Expression& call) {
  const Expression& left = call.operands.front();
  for (const Expression& right : call.operands) {
    const bool is_null = right.form == Expression::Form::literal && right.literal.is_null();
    if (is_null) throw Mistake(fmt::format("{} is never true; write 'is null'", call.source));
    if (left.kind == ValueKind::null || right.kind == ValueKind::null) continue;
    if (common_kind(left.kind, right.kind) != ValueKind::null) continue;
    throw Mistake(fmt::format("cannot compare {} ({}) with {} ({})", left.source,
                              kind_name(left.kind), right.source, kind_name(right.kind)));
  }
  return ValueKind::integer;
}

ValueKind sum_kind(const Expression& call) {
  for (const Expression& operand : call.operands) require_number(operand);
  return common_kind(call.operands[0].kind, call.operands[1].kind);
}

ValueKind product_kind(const Expression& call) {
  const ValueKind kind = sum_kind(call);
  return kind == ValueKind::time ? ValueKind::real : kind;
}

ValueKind quotient_kind(const Expression& call) {
  sum_kind(call);
  return ValueKind::real;
}

/// `and` is decided by a false operand and `or` by a true one, even if the other is null.
template <bool decisive>
Value connective(const Call& call) {
  bool undecided = false;
  for (std::size_t operand = 0; operand < call.size(); ++operand) {
    const Value condition = call[operand];
    if (is_missing(condition)) {
      undecided = true;
    } else if (is_true(condition) == decisive) {
      return truth(decisive);
    }
  }
  return undecided ? Value() : truth(!decisive);
}

Value negation(const Call& call) {
  const Value condition = call[0];
  return is_missing(condition) ? Value() : truth(!is_true(condition));
}

/// Applies an operator for which a number written beside a time is one too.
template <Value (*combine)(const Value&, const Value&)>
Value in_like_units(const Call& call) {
  if (call.expression.operands[0].literal_time) {
    const Value right = call[1];
    return combine(call.beside(right.kind(), 0), right);
  }
  const Value left = call[0];
  return combine(left, call.beside(left.kind(), 1));
}

template <Value (*combine)(const Value&, const Value&)>
Value as_written(const Call& call) {
  return combine(call[0], call[1]);
}

template <bool wanted>
Value equality(const Value& a, const Value& b) {
  return is_missing(a) || is_missing(b) ? Value() : truth(std::is_eq(compare(a, b)) == wanted);
}

template <bool (*holds)(std::partial_ordering)>
Value ordering(const Value& a, const Value& b) {
  const bool comparable =
      !is_missing(a) && !is_missing(b) && common_kind(a.kind(), b.kind()) != ValueKind::null;
  return comparable ? truth(holds(compare(a, b))) : Value();
}

bool below(std::partial_ordering order) {
  return std::is_lt(order);
}
bool at_most(std::partial_ordering order) {
  return std::is_lteq(order);
}
bool above(std::partial_ordering order) {
  return std::is_gt(order);
}
bool at_least(std::partial_ordering order) {
  return std::is_gteq(order);
}

Value membership(const Call& call) {
  const Value wanted = call[0];
  if (is_missing(wanted)) return {};
  for (std::size_t operand = 1; operand < call.size(); ++operand) {
    if (std::is_eq(compare(wanted, call.beside(wanted.kind(), operand)))) return truth(true);
  }
  return truth(false);
}

template <bool wanted>
Value match(const Call& call) {
  const Value subject = call[0];
  if (subject.is_null()) return {};
  const RE2& pattern = *call.expression.pattern;
  const bool found = subject.kind() == ValueKind::text
                         ? RE2::PartialMatch(subject.text(), pattern)
                         : RE2::PartialMatch(subject.to_string(), pattern);
  return truth(found == wanted);
}

constexpr Operation operator_table[] = {
    {"or", 2, 2, takes_conditions, connective<true>},
    {"and", 2, 2, takes_conditions, connective<false>},
    {"not", 1, 1, takes_conditions, negation},
    {"==", 2, 2, takes_comparables, in_like_units<equality<true>>},
    {"!=", 2, 2, takes_comparables, in_like_units<equality<false>>},
    {"<", 2, 2, takes_comparables, in_like_units<ordering<below>>},
    {"<=", 2, 2, takes_comparables, in_like_units<ordering<at_most>>},
    {">", 2, 2, takes_comparables, in_like_units<ordering<above>>},
    {">=", 2, 2, takes_comparables, in_like_units<ordering<at_least>>},
    {"in", 1, SIZE_MAX, takes_comparables, membership},
    {"=~", 2, 2, takes_anything, match<true>},
    {"!~", 2, 2, takes_anything, match<false>},
    {"is null", 1, 1, takes_anything, [](const Call& call) { return truth(is_missing(call[0])); }},
    {"+", 2, 2, sum_kind, in_like_units<add>},
    {"-", 2, 2, sum_kind, in_like_units<subtract>},
    {"*", 2, 2, product_kind, as_written<multiply>},
    {"%", 2, 2, product_kind, as_written<remainder>},
    {"/", 2, 2, quotient_kind, as_written<divide>},
};

}  // namespace

std::span<const Operation> operators() {
  return operator_table;
}

}  // namespace tracemill::generic
