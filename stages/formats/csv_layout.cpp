#include "stages/formats/csv_layout.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "stages/formats/csv_header.hpp"
#include "stages/formats/csv_tokenizer.hpp"
#include "stages/formats/problems.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::csv {
namespace {

constexpr std::size_t usual_head_bytes = std::size_t{64} << 10;
constexpr std::size_t min_head_lines = 8;
constexpr std::size_t max_names_shown = 20;

/// Whole lines, unless it is the whole file.
std::string read_head(const Source& source, const std::string& file_name) {
  for (std::size_t size = usual_head_bytes;; size *= 2) {
    std::string head(std::min<std::uint64_t>(size, source.size()), '\0');
    head.resize(source.read(0, head));
    if (size >= source.size()) return head;
    head.resize(whole_lines(head).size());
    std::string_view rest = head;
    for (std::size_t line = 1; line < min_head_lines; ++line) rest.remove_prefix(line_size(rest));
    if (!rest.empty()) return head;
    if (size <= max_csv_row_bytes) continue;
    if (head.empty()) throw row_too_long(file_name, 1);
    return head;
  }
}

/// Reports why the header cannot be used, if it cannot.
bool check_header(const Sample& sample, std::span<const std::string> names, const CsvSpec& spec,
                  const Report& report) {
  if (sample.header_is_cut) {
    report(cut_short, sample.header_line, "ends inside its header; kept no rows", 1);
    return false;
  }
  const std::vector<std::string> missing = missing_columns(names, spec);
  if (missing.empty()) return true;
  std::string found = join(names.first(std::min(names.size(), max_names_shown)), ", ");
  if (names.size() > max_names_shown) found += ", ...";
  report(missing_column, sample.header_line,
         fmt::format("has no column '{}'; kept no rows. Its columns are: {}",
                     join(missing, "' or '"), found),
         1);
  return false;
}

void report_spelling(const Sample& sample, const NumberStyle& numbers, const Report& report) {
  std::vector<std::string> forms;
  if (sample.has_title) forms.emplace_back("a title above the header");
  if (sample.separator == '\t') {
    forms.emplace_back("tabs between cells");
  } else if (sample.separator != ',') {
    forms.push_back(fmt::format("'{}' between cells", sample.separator));
  }
  if (numbers.has_decimal_commas()) {
    forms.emplace_back(numbers.marks_thousands() ? "decimal commas (a point separates thousands)"
                                                 : "decimal commas (a point is decimal too)");
  } else if (!numbers.is_standard()) {
    forms.emplace_back("thousands separators");
  } else if (sample.separator != ',') {
    forms.emplace_back("decimal points");
  }
  if (forms.empty()) return;
  std::string message = "was read as having " + join(forms, " and ");
  repair_utf8(message);
  report(respelled, sample.header_line, std::move(message), 1);
}

/// For each of `wanted`, its index in `available`. The k-th of a name matches the k-th.
std::vector<std::size_t> match_columns(std::span<const std::string> wanted,
                                       std::span<const std::string> available) {
  std::multimap<std::string, std::size_t> unmatched;
  for (std::size_t index = 0; index < available.size(); ++index) {
    unmatched.emplace(column_key(available[index]), index);
  }
  std::vector<std::size_t> matches;
  for (const std::string& name : wanted) {
    const std::string key = column_key(name);
    const auto match = unmatched.lower_bound(key);
    const bool found = match != unmatched.end() && match->first == key;
    matches.push_back(found ? match->second : absent_column);
    if (found) unmatched.erase(match);
  }
  return matches;
}

}  // namespace

std::optional<Layout> read_layout(const Source& source, const std::string& file_name,
                                  const CsvSpec& spec, const Report& report) {
  const std::string head = read_head(source, file_name);
  const Sample sample = take_sample(head, spec);
  if (sample.header.empty()) {
    const bool is_blank = trim(without_byte_order_mark(head)).empty();
    report(empty_file, 0, is_blank ? "is empty" : "has no header; kept no rows", 1);
    return std::nullopt;
  }
  if (sample.header.size() > max_csv_columns) {
    throw InputError({file_name, sample.header_line},
                     "has more than the limit of " + counted(max_csv_columns, "column"));
  }

  Layout layout{.separator = sample.separator,
                .file_header = standard_names(sample.header, spec),
                .body_offset = sample.body_offset,
                .body_line = sample.body_line};
  std::size_t replaced = 0;
  for (std::string& name : layout.file_header) replaced += repair_utf8(name);
  if (!check_header(sample, layout.file_header, spec, report)) return std::nullopt;
  if (replaced > 0) report(invalid_utf8, sample.header_line, invalid_utf8_message, replaced);

  layout.numbers = NumberStyle(layout.file_header, sample.rows, sample.separator);
  report_spelling(sample, layout.numbers, report);

  layout.min_cells = layout.min_cells_without_line_end = layout.file_header.size();
  if (spec.allows_short_rows) {
    layout.min_cells = 1;
    std::size_t widest = 0;
    for (const std::vector<std::string>& row : sample.rows) widest = std::max(widest, row.size());
    if (widest > 0) layout.min_cells_without_line_end = std::min(widest, layout.file_header.size());
  }
  return layout;
}

void extend_header(std::vector<std::string>& header, const Layout& layout) {
  const std::vector<std::size_t> matches = match_columns(layout.file_header, header);
  for (std::size_t column = 0; column < matches.size(); ++column) {
    if (matches[column] == absent_column) header.push_back(layout.file_header[column]);
  }
}

void bind_to_header(Layout& layout, std::span<const std::string> header, const CsvSpec& spec) {
  layout.header = header;
  layout.file_columns = match_columns(header, layout.file_header);
  const bool same_columns =
      header.size() == layout.file_header.size() && std::ranges::is_sorted(layout.file_columns);
  layout.is_standard = same_columns && layout.separator == ',' && layout.numbers.is_standard();
  if (spec.selection) {
    const std::string name(spec.selection->column);
    layout.selection_column = match_columns({&name, 1}, header).front();
    layout.selected_number = spec.selection->number;
  }
}

}  // namespace tracemill::csv
