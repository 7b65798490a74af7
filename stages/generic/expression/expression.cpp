#include "stages/generic/expression/expression.hpp"

#include <fmt/core.h>

#include "stages/generic/columns.hpp"
#include "stages/generic/expression/operations.hpp"
#include "stages/generic/values.hpp"

namespace tracemill::generic {

Expression resolve(Expression expression, const Columns* columns) {
  switch (expression.form) {
    case Expression::Form::literal:
      expression.kind = expression.literal.kind();
      break;
    case Expression::Form::column:
      if (columns == nullptr) break;
      expression.position = require_column(*columns, expression.name);
      expression.kind = (*columns)[expression.position].kind;
      break;
    case Expression::Form::call:
      expression.operation = &require_operation(expression);
      for (Expression& operand : expression.operands) {
        operand = resolve(std::move(operand), columns);
      }
      expression.kind = expression.operation->check(expression);
      break;
  }
  return expression;
}

void require_condition(const Expression& expression) {
  if (expression.kind == ValueKind::integer || expression.kind == ValueKind::null) return;
  throw Mistake(fmt::format("{} is {}, where a condition is needed; compare it with something",
                            expression.source, kind_name(expression.kind)));
}

void require_number(const Expression& expression) {
  if (expression.kind != ValueKind::text) return;
  throw Mistake(fmt::format("{} is text, where a number is needed", expression.source));
}

Value evaluate(const Expression& expression, const Rows& rows, std::size_t row) {
  if (expression.form == Expression::Form::column) return rows.cell(row, expression.position);
  if (expression.form == Expression::Form::call) {
    return expression.operation->apply(Call{expression, rows, row});
  }
  const Value& literal = expression.literal;
  return literal.kind() == ValueKind::text ? Value::of_view(literal.text()) : literal;
}

bool is_true(const Value& condition) {
  return is_operand(condition) && condition.real() != 0;
}

}  // namespace tracemill::generic
