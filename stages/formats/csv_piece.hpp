// Reads the rows that start in one range of a file.
//
// A row in the standard spelling is split where it lies. From the first that is not, the rest of
// the window is rewritten in that spelling, so callers never see any other.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "stages/formats/csv_layout.hpp"
#include "stages/formats/csv_tokenizer.hpp"
#include "stages/formats/csv_window.hpp"

namespace tracemill::csv {

/// Stores rewritten rows, and returns a span whose source and offset say where.
using Keep = std::function<Span(std::string_view text)>;

/// The occurrences of one problem in a piece. Lines count from the piece's first, which is 0.
struct Finding {
  const ProblemKind* kind = nullptr;
  std::uint64_t line = 0;
  std::string message;
  std::uint64_t count = 0;
};

struct PieceOutcome {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t lines = 0;
  std::uint64_t rows_kept = 0;
  double duration_sum = 0;
  std::vector<Finding> findings;
  /// Reading stopped at a row over the size limit.
  bool hit_limit = false;
};

class Piece {
 public:
  /// Takes the first line that starts in the range for the start of a row. It may really lie inside
  /// a quoted cell, which shows when the previous piece ends elsewhere than this one begins.
  Piece(const Source& source, const Layout& layout, std::uint64_t from, std::uint64_t to,
        Keep keep);

  bool next();
  std::size_t estimated_row_count() const;

  std::string_view row() const { return row_; }
  Span span();
  std::string_view text(std::size_t column);
  const std::string& column_name(std::size_t column) const { return layout_.header[column]; }
  /// See NumberStyle::doubts_points.
  bool doubts_points(std::size_t column) const {
    return layout_.numbers.doubts_points(layout_.file_columns[column]);
  }

  /// About the current row.
  void report(const ProblemKind& kind, std::string message);
  void reject(const ProblemKind& kind, std::string message);
  bool rejected() const { return rejected_; }
  void count_duration(Nanoseconds time) { outcome_.duration_sum += static_cast<double>(time); }

  PieceOutcome take_outcome() { return std::move(outcome_); }

 private:
  struct RewrittenRow {
    std::size_t offset;
    std::size_t size;
    std::uint64_t line;
  };

  bool next_of_any_selection();
  bool is_selected();
  bool load_window(std::size_t size);
  bool scan_row();
  void take_rewritten_row();

  void rewrite_window();
  bool rewrite_record();
  bool skip_line(bool is_cut, std::string message);
  std::optional<std::string> flaw_of_record(Tokenizer::Ending ending) const;
  void write_record();
  void report_at(std::uint64_t line, const ProblemKind& kind, std::string message,
                 std::uint64_t count = 1);

  const Source& source_;
  const Layout& layout_;
  std::uint64_t to_;
  Keep keep_;
  Window window_;
  Tokenizer record_;
  PieceOutcome outcome_;  // its `end` and `lines` say how far reading has come

  std::string rewritten_;
  std::vector<RewrittenRow> rewritten_rows_;
  std::size_t rewritten_taken_ = 0;
  Span rewritten_place_;  // empty until a span is asked for

  std::string_view row_;
  std::optional<std::uint64_t> row_offset_;  // in the file; absent for a rewritten row
  std::uint64_t row_line_ = 0;
  bool rejected_ = false;
  std::vector<std::string_view> cells_;
  std::vector<std::string> unquoted_cells_;
};

}  // namespace tracemill::csv
