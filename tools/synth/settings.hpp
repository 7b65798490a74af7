#pragma once

#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "tools/synth/options.hpp"

// The small language of the options' values. Mistakes are thrown as UsageError.
namespace tracemill::synth {

template <typename Number>
Number parse_number(std::string_view key, std::string_view text, Number least, Number most) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !(least <= value && value <= most)) {
    throw UsageError(fmt::format("{} must be from {} to {}, not '{}'", key, least, most, text));
  }
  return value;
}

// Reads a list such as `0-3,9`, and sorts it.
std::vector<int> parse_list(std::string_view key, std::string_view text, int least, int most);

// The `key=value` pairs of `KIND:key=value,...`. A part without `=` continues the list before it.
class Settings {
 public:
  explicit Settings(std::string_view text);

  std::optional<std::string> take(const std::string& key);

  template <typename Number>
  Number take_number(const std::string& key, Number fallback, Number least, Number most) {
    const auto text = take(key);
    return text ? parse_number(key, *text, least, most) : fallback;
  }

  bool has(const std::string& key) const { return values_.contains(key); }
  Nanoseconds take_delay(const std::string& key, double fallback, Nanoseconds unit);
  void reject_the_rest() const;

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> known_;
};

}  // namespace tracemill::synth
