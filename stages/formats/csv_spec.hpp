#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace tracemill {

constexpr std::size_t max_csv_row_bytes = std::size_t{4} << 20;
constexpr std::size_t max_csv_columns = 16384;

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
};

}  // namespace tracemill
