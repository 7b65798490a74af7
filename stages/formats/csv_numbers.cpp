#include "stages/formats/csv_numbers.hpp"

#include <algorithm>

#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::csv {
namespace {

constexpr std::size_t digits_per_group = 3;

/// Moves the digits at the start of `text` to `out`, and returns how many there were.
std::size_t take_digits(std::string_view& text, std::string& out) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

bool take_one_of(std::string_view characters, std::string_view& text, std::string& out) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return false;
  out += text.front();
  text.remove_prefix(1);
  return true;
}

/// The thousands separator at the start of `text`, or nothing.
std::string_view thousands_separator(std::string_view text, char decimal_mark) {
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  for (const std::string_view separator : {other_mark, {" "}, {"\u00A0"}, {"\u202F"}}) {
    if (text.starts_with(separator)) return separator;
  }
  return {};
}

/// The standard spelling of `text`, if it is a number with this decimal mark.
std::optional<std::string> read_with(char decimal_mark, std::string_view text) {
  std::string number;
  take_one_of("+-", text, number);
  const bool starts_with_zero = text.starts_with('0');
  const std::size_t leading_digits = take_digits(text, number);
  if (leading_digits == 0) return std::nullopt;
  if (leading_digits <= digits_per_group && !starts_with_zero) {
    const std::string_view separator = thousands_separator(text, decimal_mark);
    while (!separator.empty() && text.starts_with(separator)) {
      text.remove_prefix(separator.size());
      if (take_digits(text, number) != digits_per_group) return std::nullopt;
    }
  }
  if (text.starts_with(decimal_mark)) {
    text.remove_prefix(1);
    number += '.';
    if (take_digits(text, number) == 0) return std::nullopt;
  }
  if (take_one_of("eE", text, number)) {
    take_one_of("+-", text, number);
    if (take_digits(text, number) == 0) return std::nullopt;
  }
  if (!text.empty()) return std::nullopt;
  return number;
}

struct Readings {
  explicit Readings(std::string_view text) {
    const std::size_t whole = std::ranges::find_if_not(text, is_digit) - text.begin();
    const std::string_view fraction = text.substr(std::min(whole + 1, text.size()));
    // Nearly every number is plain, and a small file is mostly its sample.
    if (whole > 0 && whole == text.size()) {
      with_point = with_comma = text;
    } else if (whole > 0 && text[whole] == '.' && !fraction.empty() &&
               std::ranges::all_of(fraction, is_digit)) {
      with_point = text;
      if (fraction.size() == digits_per_group) with_comma = read_with(',', text);
    } else {
      with_point = read_with('.', text);
      with_comma = read_with(',', text);
    }
  }

  std::optional<std::string> with_point;
  std::optional<std::string> with_comma;
};

/// In such a column "32,64" is a list, whatever the file does with its numbers.
bool is_text_by_name(std::string_view name) {
  const std::string lower = to_lower(name);
  return contains(lower, "shape") || contains(lower, "name");
}

}  // namespace

bool looks_like_number(std::string_view cell) {
  const Readings readings(trim(cell));
  return readings.with_point || readings.with_comma;
}

bool is_ambiguous_number(std::string_view cell) {
  const Readings readings(trim(cell));
  return readings.with_point && readings.with_comma && readings.with_point != readings.with_comma;
}

bool is_rounded_number(std::string_view cell) {
  const auto is_exponent_mark = [](char c) { return c == 'e' || c == 'E'; };
  const std::size_t mark = std::find_if(cell.begin(), cell.end(), is_exponent_mark) - cell.begin();
  if (mark == cell.size()) return false;
  std::string_view exponent = cell.substr(mark + 1);
  if (exponent.starts_with('+')) exponent.remove_prefix(1);
  const std::size_t point = cell.find('.');
  const auto decimals = static_cast<std::int64_t>(point < mark ? mark - point - 1 : 0);
  return parse_integer(exponent).value_or(0) > decimals;
}

NumberStyle::NumberStyle(std::span<const std::string> header,
                         std::span<const std::vector<std::string>> rows, char separator)
    : comma_separated_(separator == ','), columns_(header.size()), numeric_(header.size()) {
  for (std::size_t column = 0; column < header.size(); ++column) {
    numeric_[column] = !is_text_by_name(header[column]) && survey_column(column, rows) ? 1 : 0;
  }
}

/// Returns whether the column is numeric, and only then counts what it shows of the file.
bool NumberStyle::survey_column(std::size_t column,
                                std::span<const std::vector<std::string>> rows) {
  Marks marks;
  bool standard = true;
  bool is_timestamp = false;
  bool groups = false;
  int numbers = 0;
  int texts = 0;
  int ambiguous_points = 0;
  for (const std::vector<std::string>& row : rows) {
    const std::string_view text = column < row.size() ? trim(row[column]) : "";
    if (text.empty() || text == not_available) continue;
    const Readings readings(text);
    const bool is_number = readings.with_point || readings.with_comma;
    ++(is_number ? numbers : texts);
    if (!is_number) continue;
    standard = standard && readings.with_point == text;
    is_timestamp = is_timestamp || row[column].ends_with('\t');
    // Where commas separate the cells, nobody separates thousands by points.
    const bool is_plain_decimal = readings.with_point == text && contains(text, ".");
    if (is_plain_decimal && readings.with_comma) ++ambiguous_points;
    marks.point = marks.point || !readings.with_comma || (comma_separated_ && is_plain_decimal);
    marks.comma = marks.comma || !readings.with_point;
    groups = groups || (!readings.with_comma && contains(text, ",")) ||
             (!readings.with_point && contains(text, "."));
  }
  if (texts > numbers) return false;
  marks.only_ambiguous_points = numbers > 0 && ambiguous_points == numbers;
  columns_[column] = marks;
  standard_ = standard_ && standard;
  marks_thousands_ = marks_thousands_ || groups;
  // Its tab makes a timestamp text to a spreadsheet, so it keeps its point in any locale.
  file_.point = file_.point || (marks.point && !is_timestamp);
  file_.comma = file_.comma || marks.comma;
  return true;
}

std::optional<std::string> NumberStyle::respell(std::size_t column, std::string_view cell) const {
  // Of a standard file, the fast path must be able to keep every cell without a comma.
  if (numeric_[column] == 0 || (standard_ && !contains(cell, ","))) return std::nullopt;
  const std::string_view text = trim(cell);
  Readings readings(text);
  // Beside decimal points in a comma-separated file, "32,64" is more likely a list.
  if (comma_separated_ && file_.point && !readings.with_point) return std::nullopt;

  if (readings.with_point && readings.with_comma && readings.with_point != readings.with_comma) {
    const Marks& marks = columns_[column].is_decisive() ? columns_[column] : file_;
    if (!marks.is_decisive() || doubts_points(column)) return std::nullopt;
    // Re-saving can miss some cells, so the other mark needs evidence to be a thousands separator.
    const bool has_other_mark = contains(text, marks.point ? "," : ".");
    if (has_other_mark && !marks_thousands_) return std::nullopt;
    (marks.point ? readings.with_comma : readings.with_point).reset();
  }
  std::optional<std::string> number =
      readings.with_point ? readings.with_point : readings.with_comma;
  if (!number || number == text) return std::nullopt;
  if (cell.ends_with('\t')) *number += '\t';
  return number;
}

}  // namespace tracemill::csv
