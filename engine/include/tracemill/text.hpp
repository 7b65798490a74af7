// Text from captures, which may hold any bytes. Nothing here depends on the locale.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Whether the byte is a later one of a UTF-8 character.
inline bool continues_character(char c) {
  return (static_cast<unsigned char>(c) & 0xC0) == 0x80;
}

constexpr std::string_view utf8_byte_order_mark = "\xEF\xBB\xBF";

/// Without spaces, tabs and line ends at either end.
std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string to_lower(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// "slice_2" comes before "slice_10".
bool natural_less(std::string_view a, std::string_view b);

/// Runs at memory speed.
bool is_utf8(std::string_view text);
/// Replaces each byte that is not UTF-8 by U+FFFD, and returns how many there were.
std::size_t repair_utf8(std::string& text);
void append_utf8(std::string& out, char32_t code_point);

/// With control characters spelled out, so that it cannot steer a terminal.
std::string printable(std::string_view text);

/// "; did you mean 'filter'?", or nothing if no name is near.
std::string suggestion(std::string_view wrong, std::span<const std::string> names);

}  // namespace tracemill
