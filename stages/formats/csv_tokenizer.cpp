#include "stages/formats/csv_tokenizer.hpp"

#include <algorithm>

#include "tracemill/text.hpp"

namespace tracemill::csv {
namespace {

bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

void skip_spaces(std::string_view& text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
}

std::size_t count_lines(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(line_size(text));
  return count;
}

}  // namespace

std::size_t line_size(std::string_view text) {
  const std::size_t end = std::find_if(text.begin(), text.end(), is_line_end) - text.begin();
  if (end == text.size()) return end;
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

std::string_view whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  while (!text.empty() && !is_line_end(text.back())) text.remove_suffix(1);
  return text;
}

Tokenizer::Ending Tokenizer::read(std::string_view text) {
  cells_.clear();
  ends_.clear();
  std::string_view rest = text;
  while (true) {
    skip_spaces(rest);
    if (!rest.starts_with('"')) {
      read_plain(rest);
    } else if (!read_quoted(rest)) {
      return Ending::open_quote;
    }
    ends_.push_back(cells_.size());
    if (!rest.starts_with(separator_)) break;
    rest.remove_prefix(1);
  }
  if (!rest.empty() && !is_line_end(rest.front())) return Ending::text_after_quote;
  size_ = text.size() - rest.size() + line_size(rest);
  line_count_ = count_lines(text.substr(0, size_));
  return rest.empty() ? Ending::end_of_text : Ending::line_end;
}

bool Tokenizer::read_quoted(std::string_view& text) {
  while (true) {
    const std::size_t quote = text.find('"', 1);
    if (quote == std::string_view::npos) return false;
    cells_ += text.substr(1, quote - 1);
    text.remove_prefix(quote + 1);
    if (!text.starts_with('"')) break;
    cells_ += '"';
  }
  skip_spaces(text);
  return true;
}

void Tokenizer::read_plain(std::string_view& text) {
  const auto ends_cell = [this](char c) { return c == separator_ || is_line_end(c); };
  std::string_view cell(text.begin(), std::find_if(text.begin(), text.end(), ends_cell));
  text.remove_prefix(cell.size());
  while (cell.ends_with(' ')) cell.remove_suffix(1);
  cells_ += cell;
}

std::size_t Tokenizer::used_cell_count() const {
  std::size_t count = cell_count();
  while (count > 0 && trim(cell(count - 1)).empty()) --count;
  return count;
}

std::string_view Tokenizer::cell(std::size_t index) const {
  const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
  return std::string_view(cells_).substr(begin, ends_[index] - begin);
}

}  // namespace tracemill::csv
