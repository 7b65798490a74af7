#include <algorithm>
#include <mutex>

#include "stages/formats/csv_header.hpp"
#include "stages/formats/csv_piece.hpp"
#include "stages/formats/problems.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill {

/// One file of the table, and how far its pieces have been taken.
class CsvTable::File {
 public:
  struct ParsedPiece {
    csv::PieceOutcome outcome;
    Delivery deliver;
  };

  File(const Context& context, const InputFile& input, const CsvSpec& spec)
      : context_(context),
        input_(input),
        source_(context.open_text(input)),
        reports_(spec.reports_problems) {
    layout_ = csv::read_layout(source_, input.name, spec, std::bind_front(&File::report, this));
    if (!layout_) return;
    next_offset_ = layout_->body_offset;
    next_line_ = layout_->body_line;
    if (next_offset_ == size()) report(csv::no_rows, 0, "has a header but no rows", 1);
  }

  std::optional<csv::Layout>& layout() { return layout_; }
  std::uint64_t size() const { return source_.size(); }

  /// Thread-safe.
  ParsedPiece parse(std::uint64_t from, std::uint64_t to, const PieceParser& parser) {
    csv::Piece piece(source_, *layout_, from, to, std::bind_front(&File::keep, this));
    CsvRows rows(piece, input_);
    Delivery deliver = parser(rows);
    return {piece.take_outcome(), std::move(deliver)};
  }

  /// In file order. `to` is where the piece's range ended; `duration_sum` is the table's.
  void take(ParsedPiece piece, std::uint64_t to, const PieceParser& parser, double& duration_sum) {
    if (next_offset_ >= to) return;  // an earlier piece's last row covers the range
    if (piece.outcome.begin != next_offset_) piece = parse(next_offset_, to, parser);

    csv::PieceOutcome& outcome = piece.outcome;
    if (outcome.hit_limit) throw csv::row_too_long(input_.name, next_line_ + outcome.lines);
    duration_sum += outcome.duration_sum;
    if (duration_sum > max_duration_sum) {
      throw InputError({input_.name}, "has durations that add up to more than 36 years");
    }
    rows_kept_ += outcome.rows_kept;
    for (csv::Finding& finding : outcome.findings) {
      if (finding.kind == &csv::cut_short)
        finding.message += "; kept " + counted(rows_kept_, "row");
      report(*finding.kind, next_line_ + finding.line, std::move(finding.message), finding.count);
    }
    next_offset_ = outcome.end;
    next_line_ += outcome.lines;
    piece.deliver();
  }

 private:
  /// 2^60 ns, so that sums of a few such sums fit too.
  static constexpr double max_duration_sum = 0x1p60;

  void report(const ProblemKind& kind, std::uint64_t line, std::string message,
              std::uint64_t count) const {
    if (reports_) context_.report(kind, {input_.name, line}, std::move(message), count);
  }

  Span keep(std::string_view rewritten) {
    std::call_once(scratch_made_, [&] { scratch_ = &context_.create_scratch_file(input_.name); });
    return {scratch_->source(), scratch_->append(rewritten), 0};
  }

  const Context& context_;
  const InputFile& input_;
  const Source& source_;
  bool reports_;
  std::optional<csv::Layout> layout_;

  std::once_flag scratch_made_;
  ScratchFile* scratch_ = nullptr;

  std::uint64_t next_offset_ = 0;
  std::uint64_t next_line_ = 0;
  std::uint64_t rows_kept_ = 0;
};

CsvTable::CsvTable(const Context& context, const std::vector<const InputFile*>& files, CsvSpec spec)
    : context_(context), spec_(std::move(spec)) {
  for (const InputFile* input : files) {
    auto file = std::make_unique<File>(context, *input, spec_);
    if (!file->layout()) continue;
    csv::extend_header(header_, *file->layout());
    files_.push_back(std::move(file));
  }
  for (const auto& file : files_) csv::bind_to_header(*file->layout(), header_, spec_);
}

CsvTable::~CsvTable() = default;

const std::vector<std::string>& CsvTable::header() const {
  return header_;
}

std::string CsvTable::header_row() const {
  std::string row;
  CsvWriter writer(row);
  for (const std::string& name : header_) writer.text(name);
  return row;
}

std::size_t CsvTable::column(std::string_view name) const {
  auto found = std::ranges::find(header_, name);
  if (found == header_.end())
    found = std::ranges::find(header_, csv::column_key(name), csv::column_key);
  return found == header_.end() ? absent_column : found - header_.begin();
}

Routine CsvTable::read_pieces(PieceParser parse) {
  const std::uint64_t piece_size = std::max<std::size_t>(context_.piece_size(), 1);
  for (const std::unique_ptr<File>& owner : files_) {
    File* const file = owner.get();
    for (std::uint64_t from = file->layout()->body_offset; from < file->size();
         from += piece_size) {
      const std::uint64_t to = std::min(from + piece_size, file->size());
      context_.defer([file, from, to, &parse] { return file->parse(from, to, parse); },
                     [this, file, to, &parse](File::ParsedPiece piece) {
                       file->take(std::move(piece), to, parse, duration_sum_);
                     });
      co_yield Pause::until_room;
    }
  }
  co_yield Pause::until_settled;
}

}  // namespace tracemill
