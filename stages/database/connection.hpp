// Reading the tables of a database that anybody may have written.
//
//   connection.scan("TASK", {"startNs", "blockDim|blockNum", "modelId?"},
//                   [&](Cell start, Cell blocks, Cell model) { ... });
//
// A column may have several names. One with a ? may be absent, and is then NULL in every row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sqlite3.h>

#include "stages/database/source_vfs.hpp"

namespace tracemill::database {

/// Thrown while a row is being taken, to skip it as damaged.
class BadRow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Valid while its row is being taken. Numbers may be stored as text; any other kind is a BadRow.
class Cell {
 public:
  Cell(sqlite3_value* value, const char* column) : value_(value), column_(column) {}

  bool is_null() const { return sqlite3_value_type(value_) == SQLITE_NULL; }

  std::int64_t integer() const {
    return sqlite3_value_type(value_) == SQLITE_INTEGER ? sqlite3_value_int64(value_) : converted();
  }
  std::optional<std::int64_t> integer_or_none() const {
    if (sqlite3_value_type(value_) == SQLITE_INTEGER) return sqlite3_value_int64(value_);
    return is_blank() ? std::nullopt : std::optional(converted());
  }
  /// Finite.
  double real() const;
  std::optional<double> real_or_none() const;
  /// Empty for NULL. It may not be UTF-8.
  std::string_view text() const;

  /// Its first name.
  std::string_view column() const;
  /// Throws BadRow: "startNs 'x' <complaint>".
  [[noreturn]] void reject(std::string_view complaint) const;

 private:
  bool is_blank() const;
  std::int64_t converted() const;

  sqlite3_value* value_;
  const char* column_;
};

/// How a scan went.
struct Scan {
  std::uint64_t rows = 0;
  /// Why it ended early or could not start: "is corrupt". Empty if it did not.
  std::string failure;
  std::uint64_t skipped = 0;
  std::string first_skipped;  // "row 7: startNs is NULL"
};

/// Which rows a scan takes.
struct Part {
  std::optional<std::int64_t> first_id;
  std::optional<std::int64_t> last_id;
  bool is_sample = false;  // only a few of them
  bool is_backwards = false;
};

constexpr Part first_few{.is_sample = true};
constexpr Part last_few{.is_sample = true, .is_backwards = true};

/// Nothing that the file defines is run: no view, trigger, virtual table or generated column.
class Connection {
 public:
  /// Throws InputError unless the list of tables can be read.
  explicit Connection(const Sources& sources);

  const std::string& file() const { return file_; }
  /// How many bytes the file lacks by its own account.
  std::uint64_t missing_bytes() const;

  bool has(std::string_view table) const;
  bool has(std::string_view table, std::string_view column);

  /// Takes rows in the order of their writing. A table that is absent has none. Scans do not nest.
  template <std::size_t width, class Take>
  Scan scan(std::string_view table, const char* const (&columns)[width], Take take,
            const Part& part = {}) {
    const auto take_values = [&]<std::size_t... at>(sqlite3_value** values,
                                                    std::index_sequence<at...> /*indices*/) {
      take(Cell(values[at], columns[at])...);
    };
    return scan_values(table, columns, part, [&](sqlite3_value** values) {
      take_values(values, std::make_index_sequence<width>());
    });
  }

  /// For a table whose rows are grouped by `column`: its parts, less long runs of an unwanted
  /// value. They are found by looking at every few thousandth row.
  std::vector<Part> parts_with(std::string_view table, std::string_view column,
                               const std::function<bool(std::int64_t)>& is_wanted);

 private:
  using TakeValues = std::function<void(sqlite3_value**)>;
  struct Close {
    void operator()(sqlite3* connection) const { sqlite3_close(connection); }
  };

  void distrust_file();
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  /// Null if it failed, which running it then says.
  Statement prepare(const std::string& sql);
  // Each returns why it failed, or nothing.
  std::string run(const Statement& statement, const std::function<void(sqlite3_stmt*)>& take);
  std::string run(const std::string& sql, const std::function<void(sqlite3_stmt*)>& take = {});
  std::vector<std::string> stored_columns(std::string_view table);
  Scan scan_values(std::string_view table, std::span<const char* const> columns, const Part& part,
                   const TakeValues& take);
  static void take_row(sqlite3_context* call, int count, sqlite3_value** values);

  std::string file_;
  std::uint64_t size_;
  std::uint64_t most_rows_;
  SourceVfs vfs_;
  std::unique_ptr<sqlite3, Close> connection_;
  std::map<std::string, bool, std::less<>> is_stored_;  // by name in lower case; false for a view

  // Of the scan under way.
  const TakeValues* take_ = nullptr;
  Scan scan_;
  std::exception_ptr thrown_;
};

}  // namespace tracemill::database
