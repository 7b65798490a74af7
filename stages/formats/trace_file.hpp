// Reading a Chrome trace of any size, a piece at a time.
//
// A position is the offset just past an event, or past the array's opening bracket. What is read
// from a position does not depend on where the reading stops, so pieces can be read side by side
// from guessed positions: a piece is right if the one before it ends where it begins.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "stages/formats/trace_text.hpp"

namespace tracemill::trace {

constexpr std::size_t max_event_size = Span::max_size;

struct Piece : Parsed {
  enum class Ending {
    none,           // the array goes on
    complete,       // the file ends as it should
    cut_short,      // the file ends first; `end` is where the last whole event did
    trailing_text,  // the array is followed by something else, at `end`
  };

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  Ending ending = Ending::none;
};

/// Thread-safe.
class File {
 public:
  /// Keeps the text of an event that had to be repaired.
  using Store = std::function<Span(std::string_view text)>;

  File(const Source& source, SymbolPool& symbols, Store store);

  /// The position before the first event. Empty if the file has no array of events.
  std::optional<std::uint64_t> first_position() const { return first_position_; }

  /// Reads from `position` to the first position after `until`. Throws InputError at an event that
  /// is past max_event_size or max_nesting.
  Piece read(std::uint64_t position, std::uint64_t until) const;

  /// The same from a guess at the first position after `from`. Empty if nothing came of it.
  std::optional<Piece> guess_and_read(std::uint64_t from, std::uint64_t until) const;

 private:
  class Walk;
  class Toolbox;

  const Source* source_;
  std::shared_ptr<Toolbox> toolbox_;
  Store store_;
  std::optional<std::uint64_t> first_position_;
  bool wrapped_ = false;  // in {"traceEvents": ...}
};

}  // namespace tracemill::trace
