// Finding events in the text of a Chrome trace, which may be damaged, without parsing them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tracemill::trace {

constexpr std::size_t max_nesting = 128;

// A boundary is what looks like the gap between two events: `}, {"a`. In valid JSON that cannot
// lie inside a string, but it can lie in a list inside an event, so it is only ever a guess.
// Each of these returns the index just past the closing brace.

std::optional<std::size_t> first_boundary(std::string_view text);
std::optional<std::size_t> last_boundary(std::string_view text);

struct Extent {
  enum Verdict { closed, open, broken, too_deep };
  Verdict verdict = open;
  std::size_t size = 0;  // if closed
};

/// Matches the brace that `text` starts with. Gives up early if a quote or a brace is missing, so
/// that a damaged event does not swallow those after it.
Extent measure_object(std::string_view text);

/// Whether every backslash starts an escape, and every surrogate has its other half.
bool escapes_are_valid(std::string_view text);

struct Repairs {
  std::size_t characters = 0;  // bytes that were not UTF-8, and halves of surrogate pairs
  std::size_t numbers = 0;     // NaN and Infinity, which Python writes
};

/// Turns such characters into U+FFFD and such numbers into null.
Repairs repair_object(std::string& text);

}  // namespace tracemill::trace
