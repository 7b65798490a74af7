// Turning the text of Chrome trace events into records, through simdjson.
#pragma once

#include <cstdint>
#include <memory>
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
  explicit EventParser(SymbolPool& symbols);
  ~EventParser();

  /// Adds the events of `run`, which is objects with commas between them and lies at `offset` in
  /// `source`. Adds nothing, and returns false, unless all of it is valid JSON.
  bool parse(std::string_view run, const Source& source, std::uint64_t offset, Parsed& out);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tracemill::trace
