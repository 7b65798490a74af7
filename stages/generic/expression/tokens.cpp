#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "stages/generic/expression/expression.hpp"
#include "stages/generic/mistakes.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

// A sign comes before any that it starts with.
constexpr auto signs = std::to_array<std::string_view>(
    {"==", "!=", "<=", ">=", "=~", "!~", "<", ">", "+", "-", "*", "/", "%", "(", ")", ","});

bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}
bool is_word_part(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c) ||
         !is_ascii(c);
}

/// A doubled quote stands for itself. Backslashes are left to regular expressions.
Token quoted(std::string_view text, std::size_t begin) {
  const char quote = text[begin];
  Token token{quote == '`' ? Token::Type::quoted_name : Token::Type::text, "", begin, begin};
  while (true) {
    const std::size_t close = text.find(quote, token.end + 1);
    if (close == std::string_view::npos) syntax_error(text, begin, "this quote is never closed");
    token.value += text.substr(token.end + 1, close - token.end - 1);
    token.end = close + 1;
    if (!text.substr(token.end).starts_with(quote)) return token;
    token.value += quote;
  }
}

/// Takes trailing letters too, so that "5ms" is one wrong number rather than two tokens.
std::size_t number_end(std::string_view text, std::size_t begin) {
  std::size_t end = begin + 1;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    const bool after_exponent = text[end - 1] == 'e' || text[end - 1] == 'E';
    if (!is_word_part(c) && c != '.' && !(after_exponent && (c == '+' || c == '-'))) break;
  }
  return end;
}

std::string_view advice_for(char stray) {
  switch (stray) {
    case '=':
      return "; write == to compare";
    case '&':
      return "; write 'and'";
    case '|':
      return "; write 'or'";
    case '!':
      return "; write 'not'";
    default:
      return "; put an unusual column name between backticks";
  }
}

Token token_at(std::string_view text, std::size_t begin) {
  const auto up_to = [&](Token::Type type, std::size_t end) {
    return Token{type, std::string(text.substr(begin, end - begin)), begin, end};
  };
  const char first = text[begin];
  if (first == '\'' || first == '"' || first == '`') return quoted(text, begin);
  if (is_digit(first) || first == '.') return up_to(Token::Type::number, number_end(text, begin));
  if (is_word_part(first)) {
    return up_to(Token::Type::word,
                 std::find_if_not(text.begin() + begin, text.end(), is_word_part) - text.begin());
  }
  for (const std::string_view sign : signs) {
    if (text.substr(begin).starts_with(sign)) return up_to(Token::Type::sign, begin + sign.size());
  }
  syntax_error(text, begin, fmt::format("unexpected '{}'{}", first, advice_for(first)));
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  std::vector<Token> tokens;
  for (std::size_t begin = text.find_first_not_of(blanks); begin != std::string_view::npos;
       begin = text.find_first_not_of(blanks, tokens.back().end)) {
    tokens.push_back(token_at(text, begin));
  }
  tokens.push_back({Token::Type::end, "", text.size(), text.size()});
  return tokens;
}

void syntax_error(std::string_view text, std::size_t offset, std::string_view message) {
  if (offset == text.size()) throw Mistake(fmt::format("at the end of \"{}\": {}", text, message));
  const std::size_t character =
      offset + 1 - std::count_if(text.begin(), text.begin() + offset, continues_character);
  throw Mistake(fmt::format("at character {} of \"{}\": {}", character, text, message));
}

}  // namespace tracemill::generic
