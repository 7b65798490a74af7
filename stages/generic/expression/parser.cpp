// Recursive descent, with a function for each level of precedence.
#include <algorithm>
#include <initializer_list>

#include <fmt/core.h>
#include <re2/re2.h>

#include "stages/generic/expression/expression.hpp"
#include "stages/generic/mistakes.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

/// Bounds the depth of every recursion over an expression. A list after `in` may be of any length.
constexpr int max_operations = 500;

using Spellings = std::initializer_list<std::string_view>;

/// Empty if rounding to nanoseconds would change the number, as it would 0.0004.
std::optional<Nanoseconds> exact_time(std::string_view digits, double number) {
  const std::optional<Nanoseconds> time = parse_microseconds(digits);
  if (time && parse_real(Value::of_time(*time).to_string()) == number) return time;
  return std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  Expression whole() {
    Expression expression = disjunction();
    if (peek().type != Token::Type::end) fail(fmt::format("unexpected '{}'", peek().value));
    return expression;
  }

 private:
  using Level = Expression (Parser::*)();

  Expression disjunction() { return chain({"or"}, &Parser::conjunction); }
  Expression conjunction() { return chain({"and"}, &Parser::negation); }
  Expression sum() { return chain({"+", "-"}, &Parser::product); }
  Expression product() { return chain({"*", "/", "%"}, &Parser::signed_term); }

  Expression chain(Spellings operators, Level level) {
    const std::size_t begin = peek().begin;
    Expression left = (this->*level)();
    while (const auto name = accept(operators)) {
      left = call(*name, begin, std::move(left), (this->*level)());
    }
    return left;
  }

  Expression negation() {
    const std::size_t begin = peek().begin;
    return accept({"not"}) ? call("not", begin, negation()) : comparison();
  }

  Expression comparison() {
    const std::size_t begin = peek().begin;
    Expression left = sum();
    if (const auto name = accept({"==", "!=", "<", "<=", ">", ">=", "=~", "!~"})) {
      return call(*name, begin, std::move(left), sum());
    }
    const bool tests_null = accept({"is"}).has_value();
    const bool negated = accept({"not"}).has_value();
    if (tests_null) {
      expect("null");
      left = call("is null", begin, std::move(left));
    } else if (negated || at("in")) {
      expect("in");
      std::vector<Expression> operands = arguments();
      operands.insert(operands.begin(), std::move(left));
      left = call_with("in", begin, std::move(operands));
    }
    return negated ? call("not", begin, std::move(left)) : std::move(left);
  }

  Expression signed_term() {
    const std::size_t begin = peek().begin;
    if (!at("-")) return term();
    if (tokens_[next_ + 1].type == Token::Type::number) {
      ++next_;
      return number("-" + peek().value, begin);
    }
    expect("-");
    return call("-", begin, Expression{.literal = Value::of_integer(0)}, signed_term());
  }

  Expression term() {
    const Token& token = peek();
    if (accept({"("})) {
      Expression inner = disjunction();
      expect(")");
      return inner;
    }
    if (token.type == Token::Type::number) return number(token.value, token.begin);
    if (token.type == Token::Type::text) return literal(Value::of_text(token.value), token.begin);
    if (at("null")) return literal(Value(), token.begin);
    if (at("true") || at("false")) return literal(Value::of_integer(at("true")), token.begin);
    if (token.type == Token::Type::sign || token.type == Token::Type::end || at("and") ||
        at("or")) {
      fail("expected a column, a number or a quoted text");
    }
    ++next_;
    if (token.type == Token::Type::word && at("(")) {
      return call_with(to_lower(token.value), token.begin, arguments());
    }
    return {.form = Expression::Form::column, .source = source(token.begin), .name = token.value};
  }

  std::vector<Expression> arguments() {
    std::vector<Expression> list;
    expect("(");
    for (; !at(")"); ++next_) {
      list.push_back(disjunction());
      if (!at(",")) break;
    }
    expect(")");
    return list;
  }

  Expression number(const std::string& digits, std::size_t begin) {
    if (const auto whole = parse_integer(digits)) return literal(Value::of_integer(*whole), begin);
    const std::optional<double> real = parse_real(digits);
    if (!real) fail(fmt::format("'{}' is not a number; times are in microseconds", digits));
    Expression expression = literal(Value::of_real(*real), begin);
    expression.literal_time = exact_time(digits, *real);
    return expression;
  }

  Expression literal(Value value, std::size_t begin) {
    ++next_;
    return {.source = source(begin), .literal = std::move(value)};
  }

  template <class... Operands>
  Expression call(std::string_view name, std::size_t begin, Operands&&... operands) const {
    std::vector<Expression> list;
    (list.push_back(std::forward<Operands>(operands)), ...);
    return call_with(name, begin, std::move(list));
  }

  Expression call_with(std::string_view name, std::size_t begin,
                       std::vector<Expression> operands) const {
    Expression expression{.form = Expression::Form::call,
                          .source = source(begin),
                          .name = std::string(name),
                          .operands = std::move(operands)};
    if ((name == "=~" || name == "!~" || name == "extract") && expression.operands.size() == 2) {
      expression.pattern = compile(expression.operands[1]);
    }
    return expression;
  }

  static std::shared_ptr<const RE2> compile(const Expression& text) {
    if (text.literal.kind() != ValueKind::text) {
      throw Mistake(fmt::format("the regular expression {} must be in quotes", text.source));
    }
    auto pattern = std::make_shared<const RE2>(text.literal.text(), RE2::Quiet);
    if (pattern->ok()) return pattern;
    throw Mistake(fmt::format("{} is not a regular expression: {}", text.source, pattern->error()));
  }

  const Token& peek() const { return tokens_[next_]; }

  bool at(std::string_view spelling) const {
    const bool is_bare = peek().type == Token::Type::word || peek().type == Token::Type::sign;
    return is_bare && to_lower(peek().value) == spelling;
  }

  std::optional<std::string_view> accept(Spellings spellings) {
    const auto* found = std::ranges::find_if(spellings, [this](auto one) { return at(one); });
    if (found == spellings.end()) return std::nullopt;
    if (++operations_ > max_operations) {
      throw Mistake(fmt::format("more than {} operators and brackets; try 'in'", max_operations));
    }
    ++next_;
    return *found;
  }

  void expect(std::string_view spelling) {
    if (!accept({spelling})) fail(fmt::format("expected '{}'", spelling));
  }

  /// From `begin` to the end of the last token taken.
  std::string source(std::size_t begin) const {
    return std::string(text_.substr(begin, tokens_[next_ - 1].end - begin));
  }

  [[noreturn]] void fail(std::string_view message) const {
    syntax_error(text_, peek().begin, message);
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int operations_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text) {
  return Parser(text).whole();
}

}  // namespace tracemill::generic
