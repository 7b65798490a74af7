// Events as the text of a Chrome trace.
#pragma once

#include <span>
#include <string>

#include "tracemill/ascend/timeline.hpp"

namespace tracemill::trace {

enum class Spelling {
  /// What is unchanged is copied from the source. New times and flow ids are strings, since a
  /// reader that takes them for doubles would round them.
  original,
  /// All times and ids are numbers, for events whose times and ids have been made small.
  numeric,
};

/// Stands before each event that `format_events` writes.
constexpr std::string_view event_separator = ",\n";

std::string format_events(std::span<const Event> events, Spelling spelling);

}  // namespace tracemill::trace
