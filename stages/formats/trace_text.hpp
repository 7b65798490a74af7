// The text of Chrome trace events into records, through simdjson, and records into text.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stages/formats/trace_fields.hpp"

namespace tracemill::trace {

struct Parsed {
  std::vector<Event> events;
  std::vector<Flaw> flaws;
};

/// For one thread.
class EventParser {
 public:
  /// They give the same results, and the first is quicker where shapes of event recur.
  enum class Method { skeletons, general };

  explicit EventParser(SymbolPool& symbols, Method method = Method::skeletons);
  ~EventParser();

  /// Adds the events of `run`, which is objects with commas between them and lies at `offset` in
  /// `source`. Adds nothing, and returns false, unless all of it is valid JSON.
  bool parse(std::string_view run, const Source& source, std::uint64_t offset, Parsed& out);

  /// False once so few shapes have recurred that it has stopped looking for them.
  bool uses_skeletons() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

enum class Spelling {
  /// What is unchanged is copied from the source. New times and flow ids are strings, since a
  /// reader that takes them for doubles would round them.
  original,
  /// The same, but new durations are numbers.
  plain_durations,
  /// All times and ids are numbers, for events whose times and ids have been made small.
  numeric,
};

/// Stands before each event that `format_events` writes.
constexpr std::string_view event_separator = ",\n";

std::string format_events(std::span<const Event> events, Spelling spelling);

}  // namespace tracemill::trace
