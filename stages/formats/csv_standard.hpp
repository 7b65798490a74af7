// Splits CSV that is spelled as CsvWriter spells it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill::csv {

/// The first cell of a standard row as it is written, quotes included.
std::string_view first_cell(std::string_view row);

/// All of them. An empty row has none.
void split_cells(std::string_view row, std::vector<std::string_view>& cells);

/// What a written cell says: without its quoting, a formula's guard or a timestamp's tab. The
/// result may lie in `buffer`.
std::string_view cell_text(std::string_view cell, std::string& buffer);

/// How many bytes scan_standard_row may read past the end of its text. They must all be CR.
constexpr std::size_t scan_padding = 128;

/// The fast path. If `text` starts with a one-line row that CsvWriter could have written, with a
/// cell for each of `numeric_columns`, fills `cells` and returns the row's size without its line
/// end. Otherwise returns 0; so too for a comma in a numeric column, or a blank row.
std::size_t scan_standard_row(std::string_view text, std::span<const std::uint8_t> numeric_columns,
                              std::span<std::string_view> cells);

}  // namespace tracemill::csv
