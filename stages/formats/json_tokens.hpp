// The grammar of JSON's numbers and literals, for text that is copied on without being parsed.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "tracemill/text.hpp"

namespace tracemill {

constexpr std::array<std::string_view, 3> json_literals{"null", "true", "false"};

/// Whether a valid number is at `at`, which it moves past it. Something else must follow.
inline bool skip_json_number(const char*& at) {
  const auto skip_digits = [&at] {
    const char* const first = at;
    while (is_digit(*at)) ++at;
    return at != first;
  };
  if (*at == '-') ++at;
  if (*at == '0') {
    ++at;
  } else if (!skip_digits()) {
    return false;
  }
  if (*at == '.') {
    ++at;
    if (!skip_digits()) return false;
  }
  if (*at != 'e' && *at != 'E') return true;
  ++at;
  if (*at == '+' || *at == '-') ++at;
  return skip_digits();
}

/// Something else must follow `token`.
inline bool is_json_number_or_literal(std::string_view token) {
  const char* at = token.data();
  if (skip_json_number(at)) return at == token.data() + token.size();
  return std::ranges::count(json_literals, token) > 0;
}

}  // namespace tracemill
