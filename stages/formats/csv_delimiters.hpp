// Finds the bytes that mean something in standard CSV, sixteen at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace tracemill::csv {

constexpr std::size_t delimiter_lanes = 16;

/// A bit for each of the next delimiter_lanes bytes, set for a comma, a quote, CR or LF.
inline std::uint64_t delimiter_bits(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  // The compiler maps these to SSE2 or NEON.
  using Bytes = char __attribute__((vector_size(delimiter_lanes)));
  using Words = std::uint64_t __attribute__((vector_size(delimiter_lanes)));
  const auto bit_per_byte = [](std::uint64_t word) {
    constexpr std::uint64_t top_bits = 0x8080808080808080;
    constexpr std::uint64_t gather_into_top_byte = 0x0002040810204081;
    return (word & top_bits) * gather_into_top_byte >> 56;
  };

  Bytes bytes;
  std::memcpy(&bytes, text, sizeof bytes);
  const auto found =
      std::bit_cast<Words>((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r'));
  return bit_per_byte(found[0]) | bit_per_byte(found[1]) << 8;
}

}  // namespace tracemill::csv
