#include <algorithm>

#include <fmt/core.h>

#include "stages/formats/json_document.hpp"
#include "stages/formats/json_lexer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/problem.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr std::size_t max_depth = 1000;
constexpr std::size_t quoted_length = 20;

class Scanner {
 public:
  Scanner(std::string& text, const std::string& file) : text_(text), file_(file) {}

  void document() {
    value(0);
    position_ = json_lexer::skip_spaces(text_, position_);
    if (position_ < text_.size()) unexpected("the end of the file");
  }

 private:
  void value(std::size_t depth) {
    if (depth > max_depth) fail(fmt::format("is nested deeper than the limit of {}", max_depth));
    switch (peek()) {
      case '{':
        return items('}', depth);
      case '[':
        return items(']', depth);
      case '"':
        return string();
      default:
        return word();
    }
  }

  void items(char closer, std::size_t depth) {
    ++position_;
    while (peek() != closer) {
      if (closer == '}') key();
      value(depth + 1);
      if (peek() == closer) break;
      if (peek() != ',') unexpected(fmt::format("',' or '{}'", closer));
      const std::size_t comma = position_++;
      if (peek() == closer) text_[comma] = ' ';
    }
    ++position_;
  }

  void key() {
    if (peek() != '"') unexpected("a key in double quotes");
    string();
    if (peek() != ':') unexpected("':'");
    ++position_;
  }

  void string() {
    const std::size_t end = json_lexer::string_end(text_, position_);
    for (; position_ < std::min(end, text_.size()); ++position_) {
      const auto byte = static_cast<unsigned char>(text_[position_]);
      if (byte < ' ') unexpected("the string's closing quote");
    }
    if (end == json_lexer::nowhere) cut_short();
  }

  void word() {
    const std::size_t end = json_lexer::word_end(text_, position_);
    const std::string_view word = std::string_view(text_).substr(position_, end - position_);
    if (word != "true" && word != "false" && word != "null" && !parse_real(word)) {
      if (end == text_.size() && position_ > 0) cut_short();
      unexpected("a value");
    }
    position_ = end;
  }

  char peek() {
    position_ = json_lexer::skip_spaces(text_, position_);
    if (position_ == text_.size()) cut_short();
    return text_[position_];
  }

  [[noreturn]] void cut_short() {
    position_ = text_.size();
    fail("is cut short: it ends inside a JSON value");
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::size_t end = json_lexer::word_end(text_, position_ + 1);
    std::string found = text_.substr(position_, std::min(end - position_, quoted_length));
    repair_utf8(found);
    fail(fmt::format("is not valid JSON: expected {}, found '{}'", wanted, printable(found)));
  }

  [[noreturn]] void fail(const std::string& message) const {
    const std::uint64_t line = 1 + std::count(text_.data(), text_.data() + position_, '\n');
    throw InputError({file_, line, position_}, message);
  }

  std::string& text_;
  const std::string& file_;
  std::size_t position_ = 0;
};

}  // namespace

void mend_or_locate_json_error(std::string& text, const std::string& file) {
  Scanner(text, file).document();
}

}  // namespace tracemill
