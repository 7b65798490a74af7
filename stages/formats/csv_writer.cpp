#include "tracemill/csv_writer.hpp"

#include <algorithm>

#include "stages/formats/csv_delimiters.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

bool needs_quotes(std::string_view text) {
  if (text.size() < csv::delimiter_lanes) {
    return std::ranges::any_of(
        text, [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; });
  }
  const std::size_t last = text.size() - csv::delimiter_lanes;
  for (std::size_t at = 0; at < last; at += csv::delimiter_lanes) {
    if (csv::delimiter_bits(&text[at]) != 0) return true;
  }
  return csv::delimiter_bits(&text[last]) != 0;
}

}  // namespace

bool looks_like_formula(std::string_view text) {
  if (!text.empty() && text.front() > '@') return false;  // letters come after all the signs
  // Spreadsheets skip leading blanks before they look for the sign.
  const std::string_view content = trim(text);
  if (content.empty()) return false;
  const char sign = content.front();
  if (sign == '=' || sign == '@') return true;
  if (sign != '+' && sign != '-') return false;
  return content != "-" && !parse_real(content.substr(1));
}

void append_csv_cell(std::string& out, std::string_view text) {
  const bool quoted = needs_quotes(text);
  if (quoted) out += '"';
  if (looks_like_formula(text)) out += '\'';
  if (!quoted) {
    out += text;
    return;
  }
  for (const char c : text) {
    if (c == '"') out += '"';
    out += c;
  }
  out += '"';
}

std::string& CsvWriter::next_cell() {
  if (in_row_) *out_ += ',';
  in_row_ = true;
  return *out_;
}

CsvWriter& CsvWriter::text(std::string_view cell) {
  append_csv_cell(next_cell(), cell);
  return *this;
}

CsvWriter& CsvWriter::integer(std::int64_t cell) {
  append_integer(next_cell(), cell);
  return *this;
}

CsvWriter& CsvWriter::real(double cell) {
  append_real(next_cell(), cell);
  return *this;
}

CsvWriter& CsvWriter::microseconds(Nanoseconds cell) {
  append_microseconds(next_cell(), cell);
  return *this;
}

CsvWriter& CsvWriter::value(const Value& cell) {
  return cell.kind() == ValueKind::text ? text(cell.text()) : raw(cell.to_string());
}

CsvWriter& CsvWriter::raw(std::string_view cells) {
  next_cell() += cells;
  return *this;
}

void CsvWriter::end_row() {
  *out_ += '\n';
  in_row_ = false;
}

void CsvWriter::row(std::initializer_list<std::string_view> cells) {
  for (const std::string_view cell : cells) text(cell);
  end_row();
}

void CsvOutput::write(std::string_view rows) {
  if (rows.empty()) return;
  if (file_ == nullptr) {
    file_ =
        folder_ == Folder::job ? &context_->create_job_file(path_) : &context_->create_file(path_);
    file_->write(header_ + '\n');
  }
  file_->write(rows);
}

}  // namespace tracemill
