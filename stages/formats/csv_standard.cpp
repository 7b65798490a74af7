#include "stages/formats/csv_standard.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "stages/formats/csv_delimiters.hpp"
#include "tracemill/csv_writer.hpp"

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
  static constexpr std::size_t block_size = 64;

  static std::uint64_t find_in(const char* block) {
    std::uint64_t bits = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < block_size; at += delimiter_lanes) {
      bits |= delimiter_bits(block + at) << at;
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

[[gnu::always_inline]] inline bool is_standard_content(std::string_view cell) {
  if (cell.empty()) return true;
  if (cell.back() == ' ') return false;
  if (!is_doubtful_start[static_cast<unsigned char>(cell.front())]) return true;
  return cell.front() == '-' && !looks_like_formula(cell);
}

/// Returns the end of the cell whose opening quote was just taken, or null if it is not standard.
[[gnu::always_inline]] inline const char* scan_quoted(const char* opening, Delimiters& delimiters,
                                                      bool numeric) {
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

void split_cells(std::string_view row, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t at = 0; !row.empty() && at <= row.size(); at += cells.back().size() + 1) {
    cells.push_back(first_cell(row.substr(at)));
  }
}

std::string_view cell_text(std::string_view cell, std::string& buffer) {
  // Shapes are quoted twice, and so what they say already lies inside the cell.
  constexpr std::size_t quotes = 3;
  const bool is_quoted_twice = cell.size() > 2 * quotes && cell[0] == '"' && cell[1] == '"' &&
                               cell.find('"', quotes) == cell.size() - quotes;
  if (is_quoted_twice) return cell.substr(quotes - 1, cell.size() - 2 * (quotes - 1));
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
