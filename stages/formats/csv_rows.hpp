#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "stages/formats/csv_spec.hpp"
#include "tracemill/capture.hpp"
#include "tracemill/symbol.hpp"
#include "tracemill/value.hpp"

namespace tracemill {

namespace csv {
class Piece;
}

enum class IfRounded { reject_row, keep_row };

/// Steps through the whole rows of one piece of a file. However the file spells them, they show in
/// the standard spelling: CsvWriter's, with a cell for each column of the table's header.
///
/// Text is valid until the next row. An empty or N/A cell, or an absent_column, gives no number.
/// Asking for a number where there is something else rejects the row.
class CsvRows {
 public:
  CsvRows(csv::Piece& piece, const InputFile& file) : piece_(&piece), file_(&file) {}

  /// Moves to the next row, at first to the first. False at the end.
  bool next();
  const InputFile& file() const { return *file_; }
  /// About how many rows the piece has, for reserving room.
  std::size_t estimated_count() const;

  /// Without quoting, the apostrophe that guards a formula, or the tab that ends a timestamp.
  std::string_view text(std::size_t column);
  std::optional<std::int64_t> integer(std::size_t column);
  std::optional<double> real(std::size_t column);
  /// From microseconds.
  std::optional<Nanoseconds> duration(std::size_t column);
  /// Like `duration`, but a time that a spreadsheet has rounded is reported, and gives none.
  std::optional<Nanoseconds> timestamp(std::size_t column,
                                       IfRounded if_rounded = IfRounded::reject_row);

  /// Rejects the row if the cell is empty.
  void require(std::size_t column);
  /// Reports the row as damaged and skipped: "'COLUMN' is 'CELL', which CAUSE".
  void reject(std::size_t column, std::string_view cause);
  /// Whether the caller must leave this row out.
  bool rejected() const;

  /// The whole row, without a line end.
  std::string_view row() const;
  /// Where that text can be read until the capture ends.
  Span span();

  /// Reads to the end, making a record of each row by `convert(CsvRows&, Interner&)` and leaving
  /// out those of rejected rows.
  template <class Convert>
  auto collect(SymbolPool& symbols, const Convert& convert) {
    Interner intern(symbols);
    std::vector<decltype(convert(*this, intern))> records;
    while (next()) {
      if (records.empty()) records.reserve(estimated_count());
      records.push_back(convert(*this, intern));
      if (rejected()) records.pop_back();
    }
    return records;
  }

 private:
  std::optional<std::string_view> number_text(std::size_t column);
  void reject_number(std::size_t column, std::string_view expected);

  csv::Piece* piece_;
  const InputFile* file_;
};

}  // namespace tracemill
