#include "stages/formats/csv_header.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <tuple>

#include "stages/formats/csv_numbers.hpp"
#include "stages/formats/csv_tokenizer.hpp"
#include "tracemill/text.hpp"

namespace tracemill::csv {
namespace {

constexpr std::size_t sampled_rows = 100;
constexpr std::string_view usual_separators = ",;\t";
constexpr std::string_view separator_declaration = "sep=";

/// What a Chinese keyboard types for brackets, and the no-break space.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> look_alikes = {
    {{"\uFF08", "("}, {"\uFF09", ")"}, {"\u00A0", ""}}};

struct Row {
  std::vector<std::string> cells;
  std::size_t used_cells = 0;
  std::size_t line = 0;
  std::size_t next_offset = 0;
  std::size_t next_line = 0;
  bool has_line_end = false;
};

/// One way to read the head of the file.
struct Reading {
  char separator = ',';
  std::vector<Row> rows;
  std::size_t header = 0;
};

Reading read_rows(std::string_view head, std::size_t offset, std::size_t line, char separator) {
  Reading reading{.separator = separator};
  Tokenizer record(separator);
  while (offset < head.size() && reading.rows.size() < sampled_rows) {
    const Tokenizer::Ending ending = record.read(head.substr(offset));
    if (ending != Tokenizer::Ending::line_end && ending != Tokenizer::Ending::end_of_text) {
      offset += line_size(head.substr(offset));
      ++line;
      continue;
    }
    Row row{.used_cells = record.used_cell_count(), .line = line};
    row.next_offset = offset += record.size();
    row.next_line = line += record.line_count();
    row.has_line_end = ending == Tokenizer::Ending::line_end;
    if (row.used_cells == 0) continue;
    // One cell past the limit is enough to refuse a header.
    const std::size_t count = std::min(record.cell_count(), max_csv_columns + 1);
    row.cells.reserve(count);
    for (std::size_t cell = 0; cell < count; ++cell) row.cells.emplace_back(record.cell(cell));
    reading.rows.push_back(std::move(row));
  }
  return reading;
}

bool has(std::span<const std::string> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// Whether it has the required columns or, if none is required, two known ones.
bool is_known_header(const Row& row, const CsvSpec& spec) {
  if (spec.columns.empty()) return false;
  const std::vector<std::string> names = standard_names(row.cells, spec);
  if (std::ranges::any_of(spec.columns, &CsvColumn::required)) {
    return missing_columns(names, spec).empty();
  }
  const auto is_present = [&](const CsvColumn& column) { return has(names, column.name); };
  return std::ranges::count_if(spec.columns, is_present) >= 2;
}

bool has_numbers(const Row& row) {
  return std::ranges::any_of(row.cells, looks_like_number);
}

/// The first row that is wider than a title, if possible one as wide as most and without numbers.
std::size_t guess_header(const std::vector<Row>& rows) {
  std::map<std::size_t, std::size_t> rows_by_width;
  std::pair<std::size_t, std::size_t> commonest;  // how many rows, and their width
  for (const Row& row : rows) {
    commonest = std::max(commonest, {++rows_by_width[row.used_cells], row.used_cells});
  }
  const std::size_t width = commonest.second;
  const auto first_wide =
      std::ranges::find_if(rows, [&](const Row& row) { return row.used_cells > width / 2; });
  const auto first_full =
      std::ranges::find_if(rows, [&](const Row& row) { return row.used_cells >= width; });
  return (has_numbers(*first_full) ? first_wide : first_full) - rows.begin();
}

/// Higher for the separator that makes the more regular table.
auto regularity(const Reading& reading) {
  const Row& header = reading.rows[reading.header];
  const auto fits = [&](const Row& row) { return row.cells.size() == header.cells.size(); };
  const bool is_split = header.used_cells > 1;
  // Any wrong separator finds one column in every row, so those rows prove nothing.
  return std::tuple(is_split && !has_numbers(header), is_split && reading.header == 0,
                    is_split ? std::ranges::count_if(reading.rows, fits) : 0, header.used_cells);
}

std::optional<Reading> choose_reading(std::string_view head, const CsvSpec& spec) {
  std::size_t offset = head.size() - without_byte_order_mark(head).size();
  std::size_t line = 1;
  std::string_view separators = usual_separators;
  const std::string_view first_line = head.substr(offset, line_size(head.substr(offset)));
  if (to_lower(first_line).starts_with(separator_declaration) &&
      first_line.find_first_of("\r\n") == separator_declaration.size() + 1) {
    separators = first_line.substr(separator_declaration.size(), 1);
    offset += first_line.size();
    ++line;
  }

  std::optional<Reading> best;
  for (const char separator : separators) {
    Reading reading = read_rows(head, offset, line, separator);
    if (reading.rows.empty()) continue;
    for (; reading.header < reading.rows.size(); ++reading.header) {
      if (is_known_header(reading.rows[reading.header], spec)) return reading;
    }
    reading.header = guess_header(reading.rows);
    if (!best || regularity(reading) > regularity(*best)) best = std::move(reading);
  }
  return best;
}

}  // namespace

std::string column_key(std::string_view name) {
  std::string key = to_lower(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '\t' || c == '\n'; });
  for (const auto& [typed, plain] : look_alikes) {
    for (std::size_t at = 0; (at = key.find(typed, at)) != std::string::npos;) {
      key.replace(at, typed.size(), plain);
    }
  }
  return key;
}

std::vector<std::string> standard_names(std::span<const std::string> cells, const CsvSpec& spec) {
  std::vector<std::string> names;
  std::vector<std::string> keys;
  for (const std::string& cell : cells) {
    names.emplace_back(trim(cell));
    keys.push_back(column_key(names.back()));
  }
  for (const CsvColumn& column : spec.columns) {
    std::string key = column_key(column.name);
    if (!column.alias.empty() && !has(keys, key)) key = column_key(column.alias);
    for (std::size_t index = 0; index < keys.size(); ++index) {
      if (keys[index] == key) names[index] = column.name;
    }
  }
  return names;
}

std::vector<std::string> missing_columns(std::span<const std::string> names, const CsvSpec& spec) {
  std::vector<std::string> missing;
  for (const CsvColumn& column : spec.columns) {
    if (column.required && !has(names, column.name)) missing.emplace_back(column.name);
  }
  return missing;
}

Sample take_sample(std::string_view head, const CsvSpec& spec) {
  std::optional<Reading> reading = choose_reading(head, spec);
  if (!reading) return {};
  Row& header = reading->rows[reading->header];
  header.cells.resize(std::min(header.cells.size(), header.used_cells));
  Sample sample{.separator = reading->separator,
                .header = std::move(header.cells),
                .header_line = header.line,
                .has_title = reading->header > 0,
                .header_is_cut = !header.has_line_end,
                .body_offset = header.next_offset,
                .body_line = header.next_line};
  for (Row& row : std::span(reading->rows).subspan(reading->header + 1)) {
    if (row.has_line_end) sample.rows.push_back(std::move(row.cells));
  }
  return sample;
}

}  // namespace tracemill::csv
