#include "stages/memory/sizes.hpp"

#include <cmath>

#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::memory {
namespace {

/// The pool deals in these, whose sizes have a short exact spelling.
constexpr std::int64_t pool_block_bytes = 512;

std::int64_t bytes_in(Unit unit) {
  return std::int64_t{1} << static_cast<int>(unit);
}

}  // namespace

std::int64_t read_bytes(CsvRows& row, std::size_t column, Unit unit, bool is_needed) {
  const double size = is_needed ? row.needed(&CsvRows::real, column) : row.real(column).value_or(0);
  const double bytes = size * bytes_in(unit);
  if (std::abs(bytes) <= static_cast<double>(max_bytes)) return std::llround(bytes);
  row.reject(column, "is too large for a size");
  return 0;
}

char* write_size(char* out, std::int64_t bytes, Unit unit) {
  if (bytes < 0 || bytes % pool_block_bytes != 0) {
    return write_real(out, static_cast<double>(bytes) / bytes_in(unit));
  }
  const int shift = static_cast<int>(unit);
  const std::int64_t fraction_mask = bytes_in(unit) - 1;
  out = write_integer(out, bytes >> shift);
  *out++ = '.';
  std::int64_t fraction = bytes & fraction_mask;
  do {
    fraction *= 10;
    *out++ = static_cast<char>('0' + (fraction >> shift));
    fraction &= fraction_mask;
  } while (fraction != 0);
  return out;
}

std::string device_label(int device) {
  return device < 0 ? std::string(not_available) : "NPU:" + std::to_string(device);
}

}  // namespace tracemill::memory
