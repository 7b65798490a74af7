#include <algorithm>

#include <fmt/core.h>

#include "stages/formats/csv_piece.hpp"
#include "stages/formats/problems.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

// A timestamp and two gaps can be added without overflow. The first ends in the year 2116.
constexpr Nanoseconds max_timestamp = (Nanoseconds{1} << 62) - 1;
constexpr Nanoseconds max_gap = Nanoseconds{1} << 61;
/// A duration that was worked out in floating point can end just below 0.
constexpr Nanoseconds rounding_error = 1000;

constexpr std::size_t max_cell_shown = 60;
constexpr std::string_view ambiguous_cause =
    "may have a decimal mark or a thousands separator (save the file with decimal points and no "
    "separators)";

std::string shortened(std::string_view cell) {
  if (cell.size() <= max_cell_shown) return std::string(cell);
  std::string start(cell.substr(0, max_cell_shown));
  repair_utf8(start);
  return start + "...";
}

}  // namespace

bool CsvRows::next() {
  return piece_->next();
}
std::size_t CsvRows::estimated_count() const {
  return piece_->estimated_row_count();
}
bool CsvRows::rejected() const {
  return piece_->rejected();
}
std::string_view CsvRows::row() const {
  return piece_->row();
}
Span CsvRows::span() {
  return piece_->span();
}
std::string_view CsvRows::text(std::size_t column) {
  return piece_->text(column);
}

std::optional<std::string_view> CsvRows::number_text(std::size_t column) {
  std::string_view cell = text(column);
  if (!cell.empty() && (cell.front() <= ' ' || cell.back() <= ' ')) cell = trim(cell);
  if (cell.empty() || cell == not_available || cell == "n/a") return std::nullopt;
  if (piece_->doubts_points(column) && csv::is_ambiguous_number(cell)) {
    reject(column, ambiguous_cause);
    return std::nullopt;
  }
  return cell;
}

std::optional<std::int64_t> CsvRows::integer(std::size_t column) {
  std::optional<std::string_view> cell = number_text(column);
  if (!cell) return std::nullopt;
  if (const std::optional<std::int64_t> number = parse_integer(*cell)) return number;
  // pandas writes 24.0 in a column that has gaps.
  const std::size_t point = cell->find('.');
  const bool is_whole = cell->find_first_not_of('0', point + 1) == std::string_view::npos;
  const auto number = is_whole ? parse_integer(cell->substr(0, point)) : std::nullopt;
  if (!number) reject_number(column, "a whole number");
  return number;
}

std::optional<double> CsvRows::real(std::size_t column) {
  const std::optional<std::string_view> cell = number_text(column);
  if (!cell) return std::nullopt;
  const std::optional<double> number = parse_real(*cell);
  if (!number) reject_number(column, "a number");
  return number;
}

std::optional<Nanoseconds> CsvRows::duration(std::size_t column) {
  const std::optional<Nanoseconds> time = gap(column);
  if (!time) return std::nullopt;
  if (*time < -rounding_error || *time > max_csv_duration) {
    reject(column, *time < 0 ? "is negative" : "is longer than the limit of 30 days");
    return std::nullopt;
  }
  piece_->count_duration(*time);
  return std::max<Nanoseconds>(*time, 0);
}

std::optional<Nanoseconds> CsvRows::gap(std::size_t column) {
  const std::optional<std::string_view> cell = number_text(column);
  if (!cell) return std::nullopt;
  const std::optional<Nanoseconds> time = parse_microseconds(*cell);
  if (time && *time >= -max_gap && *time <= max_gap) return time;
  reject_number(column, "a duration in microseconds");
  return std::nullopt;
}

std::optional<Nanoseconds> CsvRows::timestamp(std::size_t column, IfRounded if_rounded) {
  const std::optional<std::string_view> cell = number_text(column);
  if (!cell) return std::nullopt;
  const std::optional<Nanoseconds> time = parse_microseconds(*cell);
  if (!time || *time < -max_timestamp || *time > max_timestamp) {
    reject_number(column, "a time in microseconds");
    return std::nullopt;
  }
  if (!csv::is_rounded_number(*cell)) return time;
  std::string message =
      fmt::format("'{}' is {}, rounded by a spreadsheet (use the file as the profiler wrote it)",
                  piece_->column_name(column), shortened(*cell));
  if (if_rounded == IfRounded::reject_row) {
    piece_->reject(csv::rounded_time, std::move(message));
  } else {
    piece_->report(csv::rounded_time, message + "; kept the row, whose time is unknown");
  }
  return std::nullopt;
}

void CsvRows::require(std::size_t column) {
  if (column != absent_column && text(column).empty()) {
    piece_->reject(csv::malformed_row, fmt::format("'{}' is empty", piece_->column_name(column)));
  }
}

void CsvRows::reject_missing(std::size_t column) {
  require(column);
  reject(column, "is not a number");
}

void CsvRows::reject(std::size_t column, std::string_view cause) {
  const std::string_view name =
      column == absent_column ? std::string_view("a missing column") : piece_->column_name(column);
  piece_->reject(csv::malformed_row,
                 fmt::format("'{}' is '{}', which {}", name, shortened(text(column)), cause));
}

void CsvRows::reject_number(std::size_t column, std::string_view expected) {
  const std::string_view cell = text(column);
  if (contains(cell, ",") && csv::is_ambiguous_number(cell)) {
    reject(column, ambiguous_cause);
  } else {
    reject(column, fmt::format("is not {}", expected));
  }
}

}  // namespace tracemill
