#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tracemill/capture.hpp"

namespace tracemill::csv {

/// The first offset from `from` on at which a line starts, or at least `to` if that is sooner.
std::uint64_t find_line_start(const Source& source, std::uint64_t from, std::uint64_t to);

/// Some whole lines of a file, followed in memory by what scan_standard_row needs.
class Window {
 public:
  explicit Window(const Source& source) : source_(&source) {}

  /// Holds about `size` bytes from `offset`, and at least a line. False if that is over the limit.
  bool load(std::uint64_t offset, std::size_t size);

  /// What it holds from that offset of the file on.
  std::string_view from(std::uint64_t offset) const {
    return offset < end() ? text_.substr(offset - offset_) : std::string_view();
  }
  std::uint64_t end() const { return offset_ + text_.size(); }
  /// How far it looked for line ends.
  std::uint64_t searched_end() const { return searched_end_; }
  bool reaches_end_of_file() const { return reaches_end_of_file_; }
  bool is_utf8() const { return is_utf8_; }

 private:
  const Source* source_;
  std::string buffer_;
  std::string_view text_;
  std::uint64_t offset_ = 0;
  std::uint64_t searched_end_ = 0;
  bool reaches_end_of_file_ = false;
  bool is_utf8_ = false;
};

}  // namespace tracemill::csv
