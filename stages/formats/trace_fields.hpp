// The meaning of a Chrome trace event's fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tracemill/ascend/timeline.hpp"

namespace tracemill::trace {

/// Something wrong with the text at one place.
struct Flaw {
  enum Kind { malformed, rounded_time, replaced_characters, replaced_numbers };
  Kind kind = malformed;
  std::uint64_t offset = 0;
  std::string_view reason;  // of a malformed event
  std::uint64_t count = 1;
};

/// An event's values as written, quotes included. Empty where absent.
struct Fields {
  std::string_view name, ph, pid, tid, ts, dur, cat, id;
};

/// Fills in `event`, or says what is wrong with it.
std::optional<Flaw> interpret(const Fields& fields, Interner& intern, Event& event);

/// Whether the two are small enough for sums and differences not to overflow.
constexpr bool is_plausible(Nanoseconds start, Nanoseconds duration) {
  constexpr Nanoseconds latest = 4'000'000'000'000'000'000;  // in 2096
  constexpr Nanoseconds longest = 10'000'000'000'000'000;    // about four months
  return start > -latest && start < latest && duration > -longest && duration < longest;
}

// What Event holds for an id that is written like this.

std::int64_t track_id_of(std::string_view value);
std::uint64_t flow_id_of(std::string_view value);

}  // namespace tracemill::trace
