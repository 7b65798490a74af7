// Decimal microseconds to and from integer nanoseconds, never by way of a double.

#include <algorithm>
#include <limits>

#include <fast_float/fast_float.h>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr std::int64_t decimals = 3;
constexpr std::uint64_t largest = std::numeric_limits<Nanoseconds>::max();

/// The spelling of nearly every time: up to 16 digits, then up to three decimals. Any other
/// gives -1, as an optional would go through memory.
[[gnu::always_inline]] inline Nanoseconds parse_common(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  std::uint64_t value = 0;
  for (; end - at >= 8 && fast_float::is_made_of_eight_digits_fast(at); at += 8) {
    value = value * 100'000'000 + fast_float::parse_eight_digits_unrolled(at);
  }
  for (; at != end && is_digit(*at); ++at) value = value * 10 + (*at - '0');
  if (at == text.data() || at - text.data() > 16) return -1;
  if (at != end && *at++ != '.') return -1;
  if (end - at == decimals && is_digit(at[0]) && is_digit(at[1]) && is_digit(at[2])) {
    return static_cast<Nanoseconds>(value * 1000 + (at[0] - '0') * 100 + (at[1] - '0') * 10 +
                                    (at[2] - '0'));
  }
  for (int place = 0; place < decimals; ++place) {
    value *= 10;
    if (at != end && is_digit(*at)) value += *at++ - '0';
  }
  return at == end ? static_cast<Nanoseconds>(value) : -1;
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<std::int64_t> parse_exponent(std::string_view text) {
  constexpr std::int64_t beyond_any_time = 400;
  if (text.empty()) return 0;
  if (text.front() != 'e' && text.front() != 'E') return std::nullopt;
  text.remove_prefix(text.size() > 2 && text[1] == '+' && is_digit(text[2]) ? 2 : 1);
  const auto exponent = parse_integer(text);
  if (!exponent) return std::nullopt;
  return std::clamp(*exponent, -beyond_any_time, beyond_any_time);
}

[[gnu::noinline]] std::optional<std::uint64_t> parse_any(std::string_view text) {
  const std::string_view whole = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  const auto exponent = parse_exponent(text);
  if (!exponent || (whole.empty() && fraction.empty())) return std::nullopt;

  const auto digit = [&](std::size_t index) -> unsigned {
    if (index < whole.size()) return whole[index] - '0';
    return index - whole.size() < fraction.size() ? fraction[index - whole.size()] - '0' : 0;
  };
  const std::int64_t kept = std::ssize(whole) + *exponent + decimals;
  if (kept < 0) return 0;
  std::uint64_t value = 0;
  for (std::int64_t index = 0; index < kept; ++index) {
    if (value > largest / 10) return std::nullopt;
    value = value * 10 + digit(index);
  }
  return value + (digit(kept) >= 5 ? 1 : 0);
}

}  // namespace

std::optional<Nanoseconds> parse_microseconds(std::string_view text) {
  if (const Nanoseconds time = parse_common(text); time >= 0) return time;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const auto size = parse_any(text);
  if (!size || *size > largest) return std::nullopt;
  return negative ? -static_cast<Nanoseconds>(*size) : static_cast<Nanoseconds>(*size);
}

char* write_microseconds(char* out, Nanoseconds time) {
  auto size = static_cast<std::uint64_t>(time);
  if (time < 0) {
    *out++ = '-';
    size = 0 - size;
  }
  out = write_integer(out, static_cast<std::int64_t>(size / 1000));
  const auto fraction = static_cast<unsigned>(size % 1000);
  *out++ = '.';
  *out++ = static_cast<char>('0' + fraction / 100);
  *out++ = static_cast<char>('0' + fraction / 10 % 10);
  *out++ = static_cast<char>('0' + fraction % 10);
  return out;
}

}  // namespace tracemill
