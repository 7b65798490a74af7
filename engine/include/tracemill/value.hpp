// Times, and the cells of a table.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill {

/// Every time and duration. A double cannot hold an epoch time to the nanosecond.
using Nanoseconds = std::int64_t;

/// Reads decimal microseconds ("1760000000002166.457", "-3", "1.5e-2") exactly, rounding further
/// decimals to the nearest nanosecond. Empty for any other text, spaces included, or on overflow.
std::optional<Nanoseconds> parse_microseconds(std::string_view text);

/// Appends microseconds with three decimals.
void append_microseconds(std::string& out, Nanoseconds time);

/// The numbers are part of the stored format.
enum class ValueKind : std::uint8_t { null = 0, integer = 1, real = 2, time = 3, text = 4 };

/// One cell. A time is held in nanoseconds and shown in microseconds.
class Value {
 public:
  Value() = default;
  static Value of_integer(std::int64_t number);
  static Value of_real(double number);
  static Value of_time(Nanoseconds time);
  /// Refers to `text`, which must outlive the value.
  static Value of_view(std::string_view text);
  static Value of_text(std::string text);

  ValueKind kind() const { return kind_; }
  bool is_null() const { return kind_ == ValueKind::null; }

  /// An integer, or a time's nanoseconds.
  std::int64_t integer() const { return integer_; }
  /// Any number as it is shown, so a time in microseconds; 0 for null and text.
  double real() const;
  std::string_view text() const { return owned_.empty() ? view_ : owned_; }

  /// As a CSV cell shows it, before quoting. Null is empty.
  std::string to_string() const;

 private:
  ValueKind kind_ = ValueKind::null;
  union {
    std::int64_t integer_ = 0;
    double real_;
  };
  std::string_view view_;
  std::string owned_;
};

struct Column {
  std::string name;
  /// Any cell may also be null. `null` here means that the kind varies from cell to cell.
  ValueKind kind = ValueKind::null;
  std::string help;
};

using Columns = std::vector<Column>;

std::optional<std::size_t> find_column(std::span<const Column> columns, std::string_view name);

}  // namespace tracemill
