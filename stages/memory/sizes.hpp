// Sizes, which the tables give in KB or MB and records hold in bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace tracemill {
class CsvRows;
}

namespace tracemill::memory {

/// The value is the size of the unit as a power of two.
enum class Unit { bytes = 0, kilobytes = 10, megabytes = 20 };

/// Sizes up to this can be added without overflow.
constexpr std::int64_t max_bytes = std::int64_t{1} << 60;

/// To the nearest byte; Without a number there, rejects the row if `is_needed`, and else gives 0.
std::int64_t read_bytes(CsvRows& row, std::size_t column, Unit unit, bool is_needed);

/// Like write_real, of `bytes` in that unit.
char* write_size(char* out, std::int64_t bytes, Unit unit);

/// "NPU:3", or "N/A" for a negative number.
std::string device_label(int device);

}  // namespace tracemill::memory
