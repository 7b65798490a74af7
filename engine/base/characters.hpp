// Classes of bytes, whatever the locale.
#pragma once

namespace tracemill {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Whether the byte is a later one of a UTF-8 character.
inline bool continues_character(char c) {
  return (static_cast<unsigned char>(c) & 0xC0) == 0x80;
}

}  // namespace tracemill
