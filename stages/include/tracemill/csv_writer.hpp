#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "tracemill/context.hpp"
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

/// A CSV result that comes to exist with its first row.
class CsvOutput {
 public:
  /// What `path` is relative to.
  enum class Folder { capture, job };

  /// `header` is a row of CSV without a line end.
  CsvOutput(const Context& context, Folder folder, std::string path, std::string header)
      : context_(&context), folder_(folder), path_(std::move(path)), header_(std::move(header)) {}

  /// Any number of whole rows.
  void write(std::string_view rows);

  /// Writes, in its turn, the rows that `format()` returns on another thread.
  template <class Format>
  void defer(Format format) {
    context_->defer(std::move(format), [this](const std::string& rows) { write(rows); });
  }

 private:
  const Context* context_;
  Folder folder_;
  std::string path_;
  std::string header_;
  OutputFile* file_ = nullptr;
};

}  // namespace tracemill
