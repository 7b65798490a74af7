// Finds the records of a communication file without parsing them.
//
// msprof writes {"<operator>@<hash>": {...}, ...}, and the frameworks put the same members under
// the headings "step<n>" and "p2p" or "collective". Only a record's key holds an @, so records are
// found at the speed of memchr, a file can be cut into pieces at any of them, and however one is
// damaged the next is still found.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracemill::communication {

/// A byte short of 16 MiB, which is the most that a Span can hold.
constexpr std::size_t max_record_size = (std::size_t{16} << 20) - 1;

/// Every view and position is one into the scanned text.
class RecordHandler {
 public:
  virtual ~RecordHandler() = default;

  virtual void step_heading(std::int64_t step) = 0;
  virtual void class_heading(bool point_to_point) = 0;
  /// Takes the record, or leaves no trace of it and says what is wrong. `key` has its quotes.
  /// `value` starts with { and ends with }, but may be only a guess at the record's extent.
  virtual std::optional<std::string> record(std::string_view key, std::string_view value) = 0;
  /// `key` is empty for text that is no record at all.
  virtual void malformed(const char* position, std::string_view key, std::string_view cause) = 0;
  /// Must throw.
  virtual void oversized(std::string_view key) = 0;
};

/// Where a piece lies in its file.
struct PiecePlace {
  bool first = true;  // otherwise it starts with a record's key
  bool last = true;
  bool has_headings = false;
};

/// Returns where the whole records end, if the piece is the last and the file is cut short.
std::optional<std::size_t> scan_records(std::string_view piece, PiecePlace place,
                                        RecordHandler& handler);

/// Where the key of the last record starts; 0 if there is none further on.
std::size_t last_record_start(std::string_view text);

/// The key of a record that goes on past `max_record_size`, whether or not it ends in `text`.
std::optional<std::string_view> oversized_record(std::string_view text);

/// Whether a file that starts like this has step headings.
bool starts_with_heading(std::string_view text);

}  // namespace tracemill::communication
