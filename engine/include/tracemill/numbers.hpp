// Numbers to and from text, whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tracemill/value.hpp"

namespace tracemill {

// Each parser takes the whole text or nothing; none skips spaces.

std::optional<std::int64_t> parse_integer(std::string_view text);
/// Finite numbers only.
std::optional<double> parse_real(std::string_view text);
/// "4G", "512MiB", "1.5g" or "1000", in powers of 1024.
std::optional<std::uint64_t> parse_byte_size(std::string_view text);

/// Enough room for whatever the write_ functions write.
constexpr std::size_t max_number_length = 32;

// For hot loops. Each returns the end of what it wrote.

char* write_integer(char* out, std::int64_t number);
char* write_microseconds(char* out, Nanoseconds time);
/// The shortest text that reads back as `number`, with ".0" after a whole one.
char* write_real(char* out, double number);

void append_integer(std::string& out, std::int64_t number);
void append_real(std::string& out, double number);

/// To the nearest multiple of 10^-places, judged on the exact binary value.
double round_to(double number, int places);

/// "1,204"
std::string with_thousands(std::uint64_t count);
/// "1 record", "1,204 records"
std::string counted(std::uint64_t count, std::string_view noun);
/// "85.3 MB", in powers of 1000.
std::string readable_bytes(std::uint64_t bytes);

/// September 2001. A duration, or a clock that counts from boot, would need 31 years to get there.
constexpr Nanoseconds earliest_epoch_time = 1'000'000'000'000'000'000;

/// A choice of ranks or steps, written like "0-7,16".
class NumberSet {
 public:
  /// Every number.
  NumberSet() = default;

  /// Empty text means every number.
  static std::optional<NumberSet> parse(std::string_view text);

  bool is_everything() const { return ranges_.empty(); }
  bool contains(std::int64_t number) const;

 private:
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
};

/// "0-7,16" for sorted numbers.
std::string as_ranges(std::span<const int> numbers);

}  // namespace tracemill
