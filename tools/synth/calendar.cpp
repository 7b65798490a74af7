#include "tools/synth/calendar.hpp"

#include <array>
#include <ctime>

namespace tracemill::synth {

std::optional<Nanoseconds> parse_utc(const std::string& text) {
  // Leaves room for skewed clocks at one end and for 64-bit nanoseconds at the other.
  constexpr int first_year = 2000 - 1900;
  constexpr int last_year = 2200 - 1900;
  for (const char* format : {"%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"}) {
    std::tm fields{};
    const char* rest = strptime(text.c_str(), format, &fields);
    if (rest == nullptr || *rest != '\0') continue;
    if (fields.tm_year < first_year || fields.tm_year > last_year) break;
    const int day = fields.tm_mday;
    const std::time_t seconds = timegm(&fields);
    // timegm turns 30 February into March.
    if (fields.tm_mday == day) return seconds * second;
  }
  return std::nullopt;
}

std::string compact_utc(Nanoseconds time) {
  const std::time_t seconds = time / second;
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, sizeof "20251009020000"> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d%H%M%S", &fields)};
}

}  // namespace tracemill::synth
