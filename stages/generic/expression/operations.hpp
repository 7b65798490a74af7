// The operators and functions of expressions.
#pragma once

#include <span>
#include <string_view>

#include "stages/generic/expression/expression.hpp"

namespace tracemill::generic {

/// A call on one row. Operands are evaluated on demand, so that `and` and `if` can skip some.
struct Call {
  const Expression& expression;
  const Rows& rows;
  std::size_t row;

  std::size_t size() const { return expression.operands.size(); }
  Value operator[](std::size_t operand) const {
    return evaluate(expression.operands[operand], rows, row);
  }
  /// An operand that meets a value of `kind`. Beside a time, a written number is read as a time.
  Value beside(ValueKind kind, std::size_t operand) const {
    const std::optional<Nanoseconds>& time = expression.operands[operand].literal_time;
    return kind == ValueKind::time && time ? Value::of_time(*time) : (*this)[operand];
  }
};

struct Operation {
  std::string_view name;
  std::size_t min_operands;
  std::size_t max_operands;
  /// Gives the result's kind from the operands', or throws a Mistake.
  ValueKind (*check)(const Expression&);
  Value (*apply)(const Call&);
};

std::span<const Operation> operators();
std::span<const Operation> functions();

/// Throws a Mistake if the name is unknown or the number of operands wrong.
const Operation& require_operation(const Expression& call);

}  // namespace tracemill::generic
