// The one CSV reader:
//
//   Routine finish() {
//     CsvTable table(context_, files, {.columns = {{.name = "Loss", .required = true}}});
//     Routine reading = table.emit([loss = table.column("Loss")](CsvRows& row, Interner&) {
//       return Loss{.loss = row.needed(&CsvRows::real, loss)};
//     });
//     co_yield reading;
//   }
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/capture.hpp"
#include "tracemill/context.hpp"
#include "tracemill/routine.hpp"
#include "tracemill/symbol.hpp"
#include "tracemill/value.hpp"

namespace tracemill {

constexpr std::size_t max_csv_row_bytes = std::size_t{4} << 20;
constexpr std::size_t max_csv_columns = 16384;
constexpr Nanoseconds max_csv_duration = Nanoseconds{30} * 24 * 3600 * 1'000'000'000;

/// The index of a column that the table lacks. Its cells read as empty.
constexpr std::size_t absent_column = static_cast<std::size_t>(-1);

constexpr std::string_view not_available = "N/A";

/// A column that a reader knows. Case, spaces and underscores in a header do not matter.
struct CsvColumn {
  std::string_view name;   // the standard spelling
  std::string_view alias;  // another name under which it is read as `name`
  bool required = false;
};

/// What a reader expects of a table. The default takes any table.
struct CsvSpec {
  std::vector<CsvColumn> columns;
  /// Whether a row may end early. Its other cells then read as empty.
  bool allows_short_rows = false;

  /// Leaves out the rows that have another whole number in this column.
  struct Selection {
    std::string_view column;
    int number = 0;
  };
  std::optional<Selection> selection;
  /// False for a second reading, whose problems the first has reported.
  bool reports_problems = true;
};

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
  /// From microseconds, 0 to max_csv_duration. A table's durations can all be added up.
  std::optional<Nanoseconds> duration(std::size_t column);
  /// The distance between two times, which profilers let be negative or reach back to the epoch.
  /// Not for adding up.
  std::optional<Nanoseconds> gap(std::size_t column);
  /// From microseconds. One that a spreadsheet has rounded is reported, and gives none.
  std::optional<Nanoseconds> timestamp(std::size_t column,
                                       IfRounded if_rounded = IfRounded::reject_row);

  /// For a number that the row is useless without: `needed(&CsvRows::duration, column)` rejects
  /// the row if the cell is empty or N/A. An absent_column gives 0.
  template <class Number>
  Number needed(std::optional<Number> (CsvRows::*read)(std::size_t), std::size_t column) {
    const std::optional<Number> number = (this->*read)(column);
    if (!number && column != absent_column) reject_missing(column);
    return number.value_or(0);
  }
  /// Rejects the row for having no number there.
  void reject_missing(std::size_t column);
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

/// Files of one kind, read as one table however each was saved. Whatever is repaired or skipped is
/// reported; only input past a limit throws.
class CsvTable {
 public:
  /// Reads the head of each file. One that is empty or lacks a required column is left out.
  CsvTable(const Context& context, const std::vector<const InputFile*>& files, CsvSpec spec = {});
  ~CsvTable();

  /// The first file's columns, then those that only later files have; other files' rows hold N/A
  /// there. Known columns have their standard names. Empty if no file could be read.
  const std::vector<std::string>& header() const;
  /// The header as a row of CSV, without a line end.
  std::string header_row() const;
  /// The first of that name, or absent_column.
  std::size_t column(std::string_view name) const;

  /// Calls `parse(CsvRows&)` on pieces in parallel, and `take` on its results in file order.
  /// `parse` must read to the last row and have no other effect, as some results are discarded.
  /// The routine ends when every result is taken, and the table must live until then.
  template <class Parse, class Take>
  Routine read(Parse parse, Take take) {
    const auto shared_take = std::make_shared<Take>(std::move(take));
    return read_pieces([parse = std::move(parse), shared_take](CsvRows& rows) -> Delivery {
      const auto result = std::make_shared<decltype(parse(rows))>(parse(rows));
      return [result, shared_take] { (*shared_take)(std::move(*result)); };
    });
  }

  /// Gives `take` what CsvRows::collect makes of each piece.
  template <class Convert, class Take>
  Routine read_records(Convert convert, Take take) {
    const auto parse = [convert = std::move(convert), this](CsvRows& rows) {
      return rows.collect(context_.symbols(), convert);
    };
    return read(parse, std::move(take));
  }

  /// Like read_records, emitting them.
  template <class Convert>
  Routine emit(Convert convert) {
    return read_records(std::move(convert),
                        [this](auto records) { context_.emit(std::move(records)); });
  }

  /// Like read_records, appending them to `all`.
  template <class Record, class Convert>
  Routine read_into(std::vector<Record>& all, Convert convert) {
    return read_records(std::move(convert), [&all](const std::vector<Record>& records) {
      all.insert(all.end(), records.begin(), records.end());
    });
  }

 private:
  using Delivery = std::function<void()>;
  using PieceParser = std::function<Delivery(CsvRows&)>;
  class File;

  Routine read_pieces(PieceParser parse);

  const Context& context_;
  CsvSpec spec_;
  std::vector<std::string> header_;
  std::vector<std::unique_ptr<File>> files_;
  double duration_sum_ = 0;
};

}  // namespace tracemill
