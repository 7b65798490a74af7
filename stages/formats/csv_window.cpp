#include "stages/formats/csv_window.hpp"

#include <algorithm>
#include <array>

#include "stages/formats/csv_standard.hpp"
#include "stages/formats/csv_tokenizer.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/text.hpp"

namespace tracemill::csv {

std::uint64_t find_line_start(const Source& source, std::uint64_t from, std::uint64_t to) {
  std::array<char, 4096> buffer;
  // A line starts at `from` if one ends just before it.
  for (std::uint64_t offset = from - 1; offset < to;) {
    const std::string_view text(buffer.data(), source.read(offset, buffer));
    const std::size_t size = line_size(text);
    if (size < buffer.size()) return offset + size;
    offset += size - 1;  // the last byte may be the first half of a line end
  }
  return to;
}

bool Window::load(std::uint64_t offset, std::size_t size) {
  offset_ = offset;
  for (;; size *= 2) {
    buffer_.resize(std::max(buffer_.size(), size + scan_padding));
    text_ = {buffer_.data(), source_->read(offset, {buffer_.data(), size})};
    searched_end_ = end();
    reaches_end_of_file_ = text_.size() < size;
    if (!reaches_end_of_file_) text_ = whole_lines(text_);
    if (!text_.empty() || reaches_end_of_file_) break;
    if (size > max_csv_row_bytes) return false;
  }
  std::fill_n(buffer_.data() + text_.size(), scan_padding, '\r');
  is_utf8_ = tracemill::is_utf8(text_);
  return !text_.empty();
}

}  // namespace tracemill::csv
