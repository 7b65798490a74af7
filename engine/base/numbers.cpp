#include "tracemill/numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include "tracemill/text.hpp"

namespace tracemill {
namespace {

template <class Number>
void append_with(char* (*write)(char*, Number), std::string& out, Number number) {
  std::array<char, max_number_length> buffer;
  out.append(buffer.data(), write(buffer.data(), number) - buffer.data());
}

static_assert(std::endian::native == std::endian::little);
constexpr std::uint64_t ascii_zeros = 0x3030'3030'3030'3030;

/// A byte for each decimal digit of a number below 10^8, the first in the lowest. Each step splits
/// all the lanes of the word at once, dividing by multiplying.
[[gnu::always_inline]] inline std::uint64_t eight_digits(std::uint64_t number) {
  const std::uint64_t fours = number / 10'000 | (number % 10'000) << 32U;
  const std::uint64_t hundreds = (fours * 10'486 >> 20U) & 0x0000'007F'0000'007FU;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16U;
  const std::uint64_t tens = (twos * 103 >> 10U) & 0x000F'000F'000F'000FU;
  return tens | (twos - 10 * tens) << 8U;
}

char* write_eight_digits(char* out, std::uint64_t number) {
  const std::uint64_t text = eight_digits(number) | ascii_zeros;
  std::memcpy(out, &text, sizeof text);
  return out + sizeof text;
}

/// Without leading zeros, though it overwrites eight bytes all the same.
char* write_leading_digits(char* out, std::uint64_t number) {
  const std::uint64_t digits = eight_digits(number);
  const int zeros = std::min(std::countr_zero(digits) / 8, 7);
  const std::uint64_t text = (digits | ascii_zeros) >> (8 * zeros);
  std::memcpy(out, &text, sizeof text);
  return out + sizeof text - zeros;
}

/// Null unless the number is what some text of up to 7 digits and 8 decimals reads as. No two texts
/// of 15 digits read as one double, so that is also its shortest, and far quicker to find this way.
char* write_short_decimal(char* out, double size) {
  constexpr std::uint64_t scale = 100'000'000;
  if (!(size < 1e7)) return nullptr;
  const auto scaled = static_cast<std::int64_t>(std::rint(size * scale));
  if (static_cast<double>(scaled) / scale != size) return nullptr;
  out = write_leading_digits(out, scaled / scale);
  *out++ = '.';
  const int trailing_zeros = std::min(std::countl_zero(eight_digits(scaled % scale)) / 8, 7);
  return write_eight_digits(out, scaled % scale) - trailing_zeros;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

std::optional<double> parse_real(std::string_view text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> parse_byte_size(std::string_view text) {
  const std::string lower = to_lower(text);
  std::string_view number = lower;
  if (number.ends_with('b')) number.remove_suffix(number.ends_with("ib") ? 2 : 1);

  double unit = 1;
  const std::size_t prefix = std::string_view("kmgt").find(number.empty() ? ' ' : number.back());
  if (prefix != std::string_view::npos) {
    unit = std::pow(1024.0, static_cast<double>(prefix + 1));
    number.remove_suffix(1);
  }
  const auto count = parse_real(trim(number));
  if (!count || *count < 0 || *count * unit >= 0x1p62) return std::nullopt;
  return static_cast<std::uint64_t>(*count * unit);
}

// std::to_chars takes two digits at a time, and most of what tracemill writes is 16-digit times.
char* write_integer(char* out, std::int64_t number) {
  constexpr std::uint64_t block = 100'000'000;
  auto size = static_cast<std::uint64_t>(number);
  if (number < 0) {
    *out++ = '-';
    size = 0 - size;
  }
  if (size < block) return write_leading_digits(out, size);
  if (size < block * block) {
    out = write_leading_digits(out, size / block);
  } else {
    out = write_eight_digits(write_leading_digits(out, size / block / block), size / block % block);
  }
  return write_eight_digits(out, size % block);
}

char* write_real(char* out, double number) {
  // Positional notation over the same range as Python, whose files these stand in for.
  const double size = std::abs(number);
  const bool positional = size == 0 || (size >= 1e-4 && size < 1e16);
  if (positional && !std::signbit(number)) {
    if (char* const end = write_short_decimal(out, size)) return end;
  }
  const auto format = positional ? std::chars_format::fixed : std::chars_format::scientific;
  char* end = std::to_chars(out, out + max_number_length, number, format).ptr;
  if (positional && std::memchr(out, '.', end - out) == nullptr) {
    *end++ = '.';
    *end++ = '0';
  }
  return end;
}

void append_integer(std::string& out, std::int64_t number) {
  append_with(write_integer, out, number);
}

void append_real(std::string& out, double number) {
  append_with(write_real, out, number);
}

void append_microseconds(std::string& out, Nanoseconds time) {
  append_with(write_microseconds, out, time);
}

double round_to(double number, int places) {
  // Scaling first would round twice: 2.675 is really 2.67499..., yet 2.675 * 100 is 267.5.
  std::array<char, 64> digits;
  const auto [end, error] = std::to_chars(digits.data(), digits.data() + digits.size(), number,
                                          std::chars_format::fixed, places);
  if (error != std::errc()) return number;
  return parse_real({digits.data(), end}).value_or(number);
}

std::string with_thousands(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_thousands(count), noun, count == 1 ? "" : "s");
}

std::string readable_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGTPE";
  for (; size >= 1000; size /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.1f} {}B", size, prefixes.front());
}

}  // namespace tracemill
