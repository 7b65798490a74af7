// The meaning of a Chrome trace event's fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tracemill/ascend/events.hpp"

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

/// For one thread.
class Interpreter {
 public:
  explicit Interpreter(SymbolPool& symbols) : symbols_(&symbols), intern_(symbols) {}

  /// Fills in `event`, or says what is wrong with it.
  std::optional<Flaw> interpret(const Fields& fields, Event& event);

  Symbol intern(std::string_view text) { return intern_(text); }

 private:
  Symbol symbol_of(std::string_view value);
  Symbol flow_name_of(std::string_view value);

  SymbolPool* symbols_;
  Interner intern_;
};

// What Event holds for an id that is written like this.

std::int64_t track_id_of(std::string_view value);
std::uint64_t flow_id_of(std::string_view value);

}  // namespace tracemill::trace
