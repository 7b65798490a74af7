#include "stages/formats/csv_standard.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "stages/formats/csv_writer.hpp"

namespace tracemill::csv {
namespace {

/// The commas, quotes and line ends of a text, in order. Finding them a block at a time saves the
/// mispredicted branch that a loop over bytes would take at the end of each cell.
class Delimiters {
 public:
  explicit Delimiters(const char* text) : block_(text), bits_(find_in(text)) {}

  const char* next() {
    while (bits_ == 0) {
      block_ += block_size;
      bits_ = find_in(block_);
    }
    const char* const found = block_ + std::countr_zero(bits_);
    bits_ &= bits_ - 1;
    return found;
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::size_t block_size = 64;
  // The compiler maps these to SSE2 or NEON.
  using Bytes = char __attribute__((vector_size(16)));
  using Words = std::uint64_t __attribute__((vector_size(16)));

  static std::uint64_t bit_per_byte(std::uint64_t word) {
    constexpr std::uint64_t top_bits = 0x8080808080808080;
    constexpr std::uint64_t gather_into_top_byte = 0x0002040810204081;
    return (word & top_bits) * gather_into_top_byte >> 56;
  }

  static std::uint64_t find_in(const char* block) {
    std::uint64_t bits = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < block_size; at += sizeof(Bytes)) {
      Bytes bytes;
      std::memcpy(&bytes, block + at, sizeof bytes);
      const auto found =
          std::bit_cast<Words>((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r'));
      bits |= (bit_per_byte(found[0]) | bit_per_byte(found[1]) << 8) << at;
    }
    return bits;
  }

  const char* block_;
  std::uint64_t bits_;
};

/// The first bytes of cells that may be padded, or be formulas.
constexpr auto is_doubtful_start = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view(" \t=@+-")) table[static_cast<unsigned char>(c)] = true;
  return table;
}();

bool is_standard_content(std::string_view cell) {
  if (cell.empty()) return true;
  if (cell.back() == ' ') return false;
  if (!is_doubtful_start[static_cast<unsigned char>(cell.front())]) return true;
  return cell.front() == '-' && !looks_like_formula(cell);
}

/// Returns the end of the cell whose opening quote was just taken, or null if it is not standard.
const char* scan_quoted(const char* opening, Delimiters& delimiters, bool numeric) {
  bool needs_quotes = false;
  while (true) {
    const char* const found = delimiters.next();
    if (*found == ',') {
      needs_quotes = needs_quotes || !numeric;
      continue;
    }
    if (*found != '"' || delimiters.next() != found + 1) return nullptr;
    if (found[1] != '"') {
      return needs_quotes && is_standard_content({opening + 1, found}) ? found + 1 : nullptr;
    }
    needs_quotes = true;
  }
}

}  // namespace

std::string_view first_cell(std::string_view row) {
  if (!row.starts_with('"')) return row.substr(0, row.find(','));
  std::size_t end = 0;
  do {
    end = std::min(row.find('"', end + 1), row.size() - 1) + 1;
  } while (end < row.size() && row[end] == '"');
  return row.substr(0, end);
}

std::string_view cell_text(std::string_view cell, std::string& buffer) {
  if (cell.starts_with('"')) {
    buffer.resize(cell.size());
    char* out = buffer.data();
    for (std::size_t at = 1; at + 1 < cell.size(); at += cell[at] == '"' ? 2 : 1) *out++ = cell[at];
    cell = {buffer.data(), out};
  }
  if (cell.starts_with('\'') && looks_like_formula(cell.substr(1))) cell.remove_prefix(1);
  if (cell.ends_with('\t')) cell.remove_suffix(1);
  return cell;
}

std::size_t scan_standard_row(std::string_view text, std::span<const std::uint8_t> numeric_columns,
                              std::span<std::string_view> cells) {
  Delimiters delimiters(text.data());
  const char* begin = text.data();
  for (std::size_t column = 0; column < numeric_columns.size(); ++column) {
    const char* end = delimiters.next();
    if (*end == '"') {
      end = end == begin ? scan_quoted(begin, delimiters, numeric_columns[column] != 0) : nullptr;
      if (end == nullptr) return 0;
    } else if (!is_standard_content({begin, end})) {
      return 0;
    }
    const bool is_last = column + 1 == numeric_columns.size();
    if ((*end == ',') == is_last) return 0;
    cells[column] = {begin, end};
    begin = end + 1;
  }
  const std::size_t size = begin - 1 - text.data();
  const bool is_blank = size < numeric_columns.size();
  return size >= text.size() || is_blank ? 0 : size;
}

}  // namespace tracemill::csv
