// The one CSV reader:
//
//   Steps finish() {
//     CsvTable table(context_, files, {.columns = {{.name = "Loss", .required = true}}});
//     Steps reading = table.emit([loss = table.column("Loss")](CsvRows& row, Interner&) {
//       return Loss{.loss = row.real(loss).value_or(0)};
//     });
//     co_yield reading;
//   }
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "stages/formats/csv_rows.hpp"
#include "tracemill/context.hpp"
#include "tracemill/steps.hpp"

namespace tracemill {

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
  /// The steps end when every result is taken, and the table must live until then.
  template <class Parse, class Take>
  Steps read(Parse parse, Take take) {
    const auto shared_take = std::make_shared<Take>(std::move(take));
    return read_pieces([parse = std::move(parse), shared_take](CsvRows& rows) -> Delivery {
      const auto result = std::make_shared<decltype(parse(rows))>(parse(rows));
      return [result, shared_take] { (*shared_take)(std::move(*result)); };
    });
  }

  /// Gives `take` what CsvRows::collect makes of each piece.
  template <class Convert, class Take>
  Steps read_records(Convert convert, Take take) {
    const auto parse = [convert = std::move(convert), this](CsvRows& rows) {
      return rows.collect(context_.symbols(), convert);
    };
    return read(parse, std::move(take));
  }

  /// Like read_records, emitting them.
  template <class Convert>
  Steps emit(Convert convert) {
    return read_records(std::move(convert),
                        [this](auto records) { context_.emit(std::move(records)); });
  }

  /// Like read_records, appending them to `all`.
  template <class Record, class Convert>
  Steps read_into(std::vector<Record>& all, Convert convert) {
    return read_records(std::move(convert), [&all](const std::vector<Record>& records) {
      all.insert(all.end(), records.begin(), records.end());
    });
  }

 private:
  using Delivery = std::function<void()>;
  using PieceParser = std::function<Delivery(CsvRows&)>;
  class File;

  Steps read_pieces(PieceParser parse);

  const Context& context_;
  CsvSpec spec_;
  std::vector<std::string> header_;
  std::vector<std::unique_ptr<File>> files_;
};

}  // namespace tracemill
