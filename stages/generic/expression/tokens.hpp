#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracemill::generic {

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
