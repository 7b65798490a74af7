// Finds the separator and the header among a file's first lines.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/csv_reader.hpp"

namespace tracemill::csv {

/// Names with the same key are the same column.
std::string column_key(std::string_view name);

/// The cells of a header, trimmed, and under their standard names where `spec` knows them.
std::vector<std::string> standard_names(std::span<const std::string> cells, const CsvSpec& spec);

/// The required columns that are not among these standard names.
std::vector<std::string> missing_columns(std::span<const std::string> names, const CsvSpec& spec);

/// A header and the first rows under it.
struct Sample {
  char separator = ',';
  std::vector<std::string> header;  // empty if the text is blank
  std::size_t header_line = 0;
  bool has_title = false;
  bool header_is_cut = false;
  std::size_t body_offset = 0;
  std::size_t body_line = 0;
  /// Those that are well quoted, end in a line end and are not blank.
  std::vector<std::vector<std::string>> rows;
};

/// `head` is the start of a file.
Sample take_sample(std::string_view head, const CsvSpec& spec);

}  // namespace tracemill::csv
