// Decimal commas and thousands separators.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill::csv {

/// Whether it is a number in some locale.
bool looks_like_number(std::string_view cell);

/// Whether it is one number with a decimal point and another with a decimal comma, as 1,234 is.
bool is_ambiguous_number(std::string_view cell);

/// Whether its exponent leaves out whole digits, as in 1.76E+15.
bool is_rounded_number(std::string_view cell);

/// How one file writes its numbers, learnt from a sample of its rows.
class NumberStyle {
 public:
  NumberStyle() = default;
  NumberStyle(std::span<const std::string> header, std::span<const std::vector<std::string>> rows,
              char separator);

  /// For each column, whether it holds numbers rather than text.
  std::span<const std::uint8_t> numeric_columns() const { return numeric_; }
  /// Whether the sample had nothing to respell.
  bool is_standard() const { return standard_; }
  bool has_decimal_commas() const { return file_.comma; }
  /// Whether some cell shows that points or commas separate thousands.
  bool marks_thousands() const { return marks_thousands_; }

  /// Whether "1.234" could be either here: the file separates thousands by points, but the column
  /// has nothing to show that it was re-saved with the rest.
  bool doubts_points(std::size_t column) const {
    return file_.comma && marks_thousands_ && columns_[column].only_ambiguous_points;
  }

  /// The standard spelling, unless the cell has it, is no number or stays ambiguous.
  std::optional<std::string> respell(std::size_t column, std::string_view cell) const;

 private:
  /// The decimal marks that some cell can only be read with.
  struct Marks {
    bool point = false;
    bool comma = false;
    bool only_ambiguous_points = false;

    bool is_decisive() const { return point != comma; }
  };

  bool survey_column(std::size_t column, std::span<const std::vector<std::string>> rows);

  bool comma_separated_ = true;
  bool standard_ = true;
  bool marks_thousands_ = false;
  Marks file_;
  std::vector<Marks> columns_;
  std::vector<std::uint8_t> numeric_;
};

}  // namespace tracemill::csv
