#include <array>
#include <bit>

#include "engine/files/sources.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

constexpr char32_t byte_order_mark = 0xFEFF;
constexpr char32_t replacement = 0xFFFD;

bool is_high_surrogate(char32_t unit) {
  return (unit & 0xFC00U) == 0xD800;
}
bool is_low_surrogate(char32_t unit) {
  return (unit & 0xFC00U) == 0xDC00;
}

char32_t unit_at(const char* bytes, std::endian order) {
  const auto first = static_cast<unsigned char>(bytes[0]);
  const auto second = static_cast<unsigned char>(bytes[1]);
  return order == std::endian::little ? first + 256U * second : 256U * first + second;
}

/// By the mark or, as every format here starts in ASCII, by where the zero bytes are.
std::optional<std::endian> byte_order(const Source& source) {
  std::array<char, 4> head{};
  const std::size_t size = source.read(0, head);
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const auto is_ascii = [&](std::size_t at) { return unit_at(&head[at], order) - 1 < 0x7F; };
    if (size >= 2 && unit_at(head.data(), order) == byte_order_mark) return order;
    if (size == 4 && is_ascii(0) && is_ascii(2)) return order;
  }
  return std::nullopt;
}

}  // namespace

bool is_utf16(const Source& source) {
  return byte_order(source).has_value();
}

std::uint64_t transcode_utf16(const Source& source, const ByteSink& sink) {
  const std::endian order = byte_order(source).value();
  std::string bytes(1 << 20, '\0');
  std::string text;
  std::uint64_t replaced = 0;
  const auto replace = [&] {
    append_utf8(text, replacement);
    ++replaced;
  };

  char32_t high = 0;
  for (std::uint64_t offset = 0; offset < source.size(); offset += bytes.size()) {
    const std::size_t count = source.read(offset, bytes);
    for (std::size_t at = 0; at + 1 < count; at += 2) {
      const char32_t unit = unit_at(&bytes[at], order);
      const char32_t pending = std::exchange(high, is_high_surrogate(unit) ? unit : 0);
      if (pending != 0 && is_low_surrogate(unit)) {
        append_utf8(text, 0x10000 + ((pending & 0x3FFU) << 10U) + (unit & 0x3FFU));
        continue;
      }
      if (pending != 0) replace();
      if (is_low_surrogate(unit)) {
        replace();
      } else if (high == 0 && (unit != byte_order_mark || offset + at != 0)) {
        append_utf8(text, unit);
      }
    }
    sink(std::exchange(text, {}));
  }
  if (high != 0 || source.size() % 2 != 0) replace();
  sink(text);
  return replaced;
}

}  // namespace tracemill::engine
