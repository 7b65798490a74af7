#include "stages/formats/csv_piece.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "stages/formats/csv_standard.hpp"
#include "stages/formats/problems.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::csv {
namespace {

/// Small enough to stay in the processor's cache between reading and scanning.
constexpr std::size_t usual_window_bytes = std::size_t{128} << 10;
/// Usually enough to finish a piece's last row.
constexpr std::size_t overhang_bytes = 1024;

using Ending = Tokenizer::Ending;

}  // namespace

Piece::Piece(const Source& source, const Layout& layout, std::uint64_t from, std::uint64_t to,
             Keep keep)
    : source_(source),
      layout_(layout),
      to_(to),
      keep_(std::move(keep)),
      window_(source),
      record_(layout.separator),
      cells_(layout.header.size()),
      unquoted_cells_(layout.header.size()) {
  outcome_.begin = outcome_.end = find_line_start(source, from, to);
}

bool Piece::next() {
  while (next_of_any_selection()) {
    if (!is_selected()) continue;
    rejected_ = false;
    ++outcome_.rows_kept;
    return true;
  }
  return false;
}

bool Piece::next_of_any_selection() {
  while (rewritten_taken_ == rewritten_rows_.size()) {
    if (outcome_.end >= to_ || outcome_.hit_limit) return false;
    if (outcome_.end >= window_.end()) {
      const std::uint64_t wanted = to_ - outcome_.end + overhang_bytes;
      if (!load_window(std::min<std::uint64_t>(wanted, usual_window_bytes))) return false;
    }
    if (layout_.is_standard && window_.is_utf8() && scan_row()) return true;
    rewrite_window();
  }
  take_rewritten_row();
  return true;
}

bool Piece::is_selected() {
  if (layout_.selection_column == absent_column) return true;
  const std::string_view cell = text(layout_.selection_column);
  const std::string_view number = cell.substr(cell.rfind(':') + 1);  // as in NPU:3
  return parse_real(number).value_or(layout_.selected_number) == layout_.selected_number;
}

bool Piece::load_window(std::size_t size) {
  outcome_.hit_limit = !window_.load(outcome_.end, size);
  return !outcome_.hit_limit;
}

bool Piece::scan_row() {
  const std::string_view text = window_.from(outcome_.end);
  const std::size_t size = scan_standard_row(text, layout_.numbers.numeric_columns(), cells_);
  if (size == 0) return false;
  const std::size_t size_with_end = size + (text.substr(size).starts_with("\r\n") ? 2 : 1);
  if (size_with_end > max_csv_row_bytes) return false;
  row_ = text.substr(0, size);
  row_offset_ = outcome_.end;
  row_line_ = outcome_.lines++;
  outcome_.end += size_with_end;
  return true;
}

void Piece::take_rewritten_row() {
  const RewrittenRow& row = rewritten_rows_[rewritten_taken_++];
  row_ = std::string_view(rewritten_).substr(row.offset, row.size);
  row_offset_.reset();
  row_line_ = row.line;
  std::string_view rest = row_;
  for (std::string_view& cell : cells_) {
    cell = first_cell(rest);
    rest.remove_prefix(std::min(cell.size() + 1, rest.size()));
  }
}

void Piece::rewrite_window() {
  rewritten_.clear();
  rewritten_rows_.clear();
  rewritten_taken_ = 0;
  rewritten_place_ = {};
  const std::uint64_t stop = std::min(to_, window_.end());
  while (outcome_.end < stop && rewritten_.size() < usual_window_bytes && rewrite_record()) {
  }
}

/// Moves past one record or one bad line, or widens the window. False at the size limit.
bool Piece::rewrite_record() {
  const std::string_view text = window_.from(outcome_.end);
  const Ending ending = record_.read(text);
  const std::uint64_t searched = window_.searched_end() - outcome_.end;
  if (ending == Ending::open_quote && !window_.reaches_end_of_file() &&
      searched <= max_csv_row_bytes) {
    return load_window(2 * searched);
  }
  if (std::optional<std::string> flaw = flaw_of_record(ending)) {
    const bool is_last_line =
        line_size(text) == text.size() && !text.ends_with('\n') && !text.ends_with('\r');
    const bool stops_early =
        ending == Ending::open_quote ||
        (ending == Ending::end_of_text && record_.cell_count() < layout_.file_header.size());
    return skip_line(is_last_line && stops_early, std::move(*flaw));
  }
  if (record_.used_cell_count() > 0) {
    write_record();
    if (ending == Ending::end_of_text) {
      report_at(outcome_.lines, no_final_newline,
                "has no final line end; kept the last row, which has all its cells");
    }
  }
  outcome_.end += record_.size();
  outcome_.lines += record_.line_count();
  return true;
}

std::optional<std::string> Piece::flaw_of_record(Ending ending) const {
  if (ending == Ending::open_quote || ending == Ending::text_after_quote ||
      record_.size() > max_csv_row_bytes) {
    return "has a quote that is not closed at the end of its cell";
  }
  const std::size_t width = layout_.file_header.size();
  const std::size_t used = record_.used_cell_count();
  const std::size_t min_cells =
      ending == Ending::end_of_text ? layout_.min_cells_without_line_end : layout_.min_cells;
  if (used == 0 || (used <= width && record_.cell_count() >= min_cells)) return std::nullopt;
  return fmt::format("has {} where the header has {}", counted(record_.cell_count(), "cell"),
                     width);
}

/// Only a bad record's first line is skipped: an unclosed quote must not take good rows with it.
bool Piece::skip_line(bool is_cut, std::string message) {
  const std::size_t size = line_size(window_.from(outcome_.end));
  outcome_.hit_limit = size > max_csv_row_bytes;
  if (outcome_.hit_limit) return false;
  if (is_cut) {
    report_at(outcome_.lines, cut_short, "ends inside a row");
  } else {
    report_at(outcome_.lines, malformed_row, std::move(message) + "; skipped the row");
  }
  outcome_.end += size;
  ++outcome_.lines;
  return true;
}

void Piece::write_record() {
  std::string row;
  CsvWriter writer(row);
  for (const std::size_t column : layout_.file_columns) {
    if (column == absent_column) {
      writer.raw(not_available);
    } else if (column >= record_.cell_count()) {
      writer.raw("");
    } else if (const auto number = layout_.numbers.respell(column, record_.cell(column))) {
      writer.text(*number);
    } else {
      writer.text(record_.cell(column));
    }
  }
  if (const std::size_t replaced = repair_utf8(row); replaced > 0) {
    report_at(outcome_.lines, invalid_utf8, invalid_utf8_message, replaced);
  }
  rewritten_rows_.push_back({rewritten_.size(), row.size(), outcome_.lines});
  rewritten_ += row;
  rewritten_ += '\n';
}

std::size_t Piece::estimated_row_count() const {
  // Half as many again as rows like this one would give, since untouched room costs nothing.
  const std::size_t row_size = std::max(row_.size(), cells_.size() * 2);
  return (std::max(to_, outcome_.begin) - outcome_.begin) / row_size * 3 / 2 + 1;
}

Span Piece::span() {
  if (row_offset_) return {source_, *row_offset_, row_.size()};
  if (rewritten_place_.empty()) rewritten_place_ = keep_(rewritten_);
  const std::size_t offset = row_.data() - rewritten_.data();
  return {*rewritten_place_.source(), rewritten_place_.offset() + offset, row_.size()};
}

std::string_view Piece::text(std::size_t column) {
  return column < cells_.size() ? cell_text(cells_[column], unquoted_cells_[column]) : "";
}

void Piece::report(const ProblemKind& kind, std::string message) {
  report_at(row_line_, kind, std::move(message));
}

void Piece::reject(const ProblemKind& kind, std::string message) {
  if (rejected_) return;
  rejected_ = true;
  --outcome_.rows_kept;
  report(kind, std::move(message) + "; skipped the row");
}

void Piece::report_at(std::uint64_t line, const ProblemKind& kind, std::string message,
                      std::uint64_t count) {
  const auto known = std::ranges::find(outcome_.findings, &kind, &Finding::kind);
  if (known == outcome_.findings.end()) {
    outcome_.findings.push_back({&kind, line, std::move(message), count});
  } else if (line < known->line) {
    *known = {&kind, line, std::move(message), known->count + count};
  } else {
    known->count += count;
  }
}

}  // namespace tracemill::csv
