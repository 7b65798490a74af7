// The expressions of generic stages, such as `duration_us > 500 and name =~ '^MatMul'`.
// Parse one once, resolve it against each batch's columns, then evaluate it for each row.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/record.hpp"

namespace re2 {
class RE2;
}

namespace tracemill::generic {

struct Operation;

struct Expression {
  enum class Form { literal, column, call };

  Form form = Form::literal;
  std::string source;  // as written, for messages
  std::string name;    // of the column, or of the operator or function called
  std::vector<Expression> operands;

  Value literal;
  /// A number's digits as a time. A double would lose the last digits of an epoch time.
  std::optional<Nanoseconds> literal_time;
  std::shared_ptr<const re2::RE2> pattern;  // of a call that takes a regular expression

  // Set by `resolve`.
  ValueKind kind = ValueKind::null;
  std::size_t position = 0;
  const Operation* operation = nullptr;
};

/// Throws a Mistake that names the character.
Expression parse_expression(std::string_view text);

/// Finds columns and functions, and checks the kinds of operands, or throws a Mistake. With null
/// `columns`, it checks what can be checked without them.
Expression resolve(Expression expression, const Columns* columns);

/// Throws a Mistake unless a resolved expression can be true or false.
void require_condition(const Expression& expression);
/// Throws a Mistake if a resolved expression is text.
void require_number(const Expression& expression);

/// Thread-safe. Text is valid while both the rows and the expression are.
Value evaluate(const Expression& expression, const Rows& rows, std::size_t row);

/// A condition is the integer 1 or 0, or null where it cannot be decided.
bool is_true(const Value& condition);

// The parser's first pass.

struct Token {
  enum class Type { word, quoted_name, text, number, sign, end };

  Type type = Type::end;
  std::string value;  // without quotes
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The last token is of type `end`. Throws a Mistake.
std::vector<Token> tokenize(std::string_view text);

/// Throws a Mistake that says where in `text` the byte at `offset` is.
[[noreturn]] void syntax_error(std::string_view text, std::size_t offset, std::string_view message);

}  // namespace tracemill::generic
