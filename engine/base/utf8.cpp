#include <simdjson.h>

#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// The length of the character at the front of `text`, or 0 if it is not UTF-8.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  return length <= text.size() && simdjson::validate_utf8(text.data(), length) ? length : 0;
}

}  // namespace

bool is_utf8(std::string_view text) {
  // Names are short and nearly always ASCII, and then cheaper to check than to dispatch.
  constexpr std::size_t short_text = 32;
  if (text.size() <= short_text) {
    unsigned bits = 0;
    for (const char c : text) bits |= static_cast<unsigned char>(c);
    if (bits < 0x80) return true;
  }
  return simdjson::validate_utf8(text.data(), text.size());
}

std::size_t repair_utf8(std::string& text) {
  if (is_utf8(text)) return 0;
  std::string repaired;
  std::size_t replaced = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = character_length(rest);
    repaired += length == 0 ? "\uFFFD" : rest.substr(0, length);
    replaced += length == 0 ? 1 : 0;
    rest.remove_prefix(length == 0 ? 1 : length);
  }
  text = std::move(repaired);
  return replaced;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  int trailing = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xFF80U >> trailing) | (code_point >> (6 * trailing)));
  while (trailing-- > 0) out += static_cast<char>(0x80U | ((code_point >> (6 * trailing)) & 0x3FU));
}

}  // namespace tracemill
