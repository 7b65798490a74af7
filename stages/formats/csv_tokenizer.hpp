// Splits CSV in any spelling, a record at a time. csv_standard.hpp is the fast way.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracemill::csv {

/// The size of the first line with its end, which is LF, CR LF or CR.
std::size_t line_size(std::string_view text);

/// `text` up to its last line end. A final CR does not count, as an LF may follow it.
std::string_view whole_lines(std::string_view text);

class Tokenizer {
 public:
  enum class Ending {
    line_end,
    end_of_text,
    open_quote,        // the text ends inside a quoted cell
    text_after_quote,  // so that quote probably opens another cell, and one was never closed
  };

  explicit Tokenizer(char separator) : separator_(separator) {}

  /// Reads the record at the start of `text`.
  Ending read(std::string_view text);

  /// Of the record, with its line end.
  std::size_t size() const { return size_; }
  std::size_t line_count() const { return line_count_; }

  std::size_t cell_count() const { return ends_.size(); }
  /// The cell count without the blank cells at the end, so 0 for a blank row.
  std::size_t used_cell_count() const;
  /// Without its quoting or the spaces around it.
  std::string_view cell(std::size_t index) const;

 private:
  bool read_quoted(std::string_view& text);
  void read_plain(std::string_view& text);

  char separator_;
  std::size_t size_ = 0;
  std::size_t line_count_ = 0;
  std::string cells_;
  std::vector<std::size_t> ends_;
};

}  // namespace tracemill::csv
