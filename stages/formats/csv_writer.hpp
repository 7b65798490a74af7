#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tracemill/value.hpp"

namespace tracemill {

/// Whether a spreadsheet would run the cell as a formula. Numbers and a lone "-" are not.
bool looks_like_formula(std::string_view text);

/// Appends one cell, quoted where needed, with an apostrophe in front of a formula.
void append_csv_cell(std::string& out, std::string_view text);

/// Appends CSV rows to a string. The string may be flushed and cleared between calls.
class CsvWriter {
 public:
  explicit CsvWriter(std::string& out) : out_(&out) {}

  CsvWriter& text(std::string_view cell);
  CsvWriter& integer(std::int64_t cell);
  CsvWriter& real(double cell);
  CsvWriter& microseconds(Nanoseconds cell);
  CsvWriter& value(const Value& cell);
  /// One or more cells that are in the standard spelling already.
  CsvWriter& raw(std::string_view cells);
  void end_row();

  void row(std::initializer_list<std::string_view> cells);

 private:
  std::string& next_cell();

  std::string* out_;
  bool in_row_ = false;
};

}  // namespace tracemill
