// How one file is spelled, decided once from its head so that its pieces can be read apart.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stages/formats/csv_numbers.hpp"
#include "tracemill/capture.hpp"
#include "tracemill/csv_reader.hpp"

namespace tracemill::csv {

using Report = std::function<void(const ProblemKind&, std::uint64_t line, std::string message,
                                  std::uint64_t count)>;

struct Layout {
  char separator = ',';
  NumberStyle numbers;
  std::vector<std::string> file_header;
  std::uint64_t body_offset = 0;
  std::uint64_t body_line = 0;

  /// The fewest cells of a row, and of a last row that has no line end to show that it is whole.
  std::size_t min_cells = 0;
  std::size_t min_cells_without_line_end = 0;

  /// The header of the table that the file is part of, and for each column the file's own.
  std::span<const std::string> header;
  std::vector<std::size_t> file_columns;
  /// Whether rows are worth trying on the fast path.
  bool is_standard = false;

  /// See CsvSpec::selection.
  std::size_t selection_column = absent_column;
  int selected_number = 0;
};

/// Empty, after a report, if the file has no usable header. Throws InputError past a limit.
std::optional<Layout> read_layout(const Source& source, const std::string& file_name,
                                  const CsvSpec& spec, const Report& report);

/// Adds the columns that `header` lacks. A name counts as often as it occurs.
void extend_header(std::vector<std::string>& header, const Layout& layout);

/// Completes the layout. `header` must outlive it.
void bind_to_header(Layout& layout, std::span<const std::string> header, const CsvSpec& spec);

}  // namespace tracemill::csv
