#include "tracemill/problem.hpp"

#include <fmt/core.h>

#include "tracemill/numbers.hpp"

namespace tracemill {

std::string Problem::to_string() const {
  std::string text = place.file;
  const auto add_position = [&text](std::string_view unit, std::uint64_t number) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", unit, number);
  };
  if (place.line != 0) add_position("line", place.line);
  if (place.byte) add_position("byte", *place.byte);
  if (!text.empty()) text += ": ";
  text += message;
  if (count > 1) text += fmt::format(" (and {} more)", with_thousands(count - 1));
  return text;
}

}  // namespace tracemill
