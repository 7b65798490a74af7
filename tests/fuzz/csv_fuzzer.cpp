// Reads any bytes as CSV, whole and in pieces, and requires the same rows and valid UTF-8.
#include <algorithm>
#include <cstdlib>

#include "stages/formats/csv_piece.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

class TextSource final : public Source {
 public:
  explicit TextSource(std::string_view text) : text_(text) {}

  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return text_.size(); }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    return text_.copy(buffer.data(), buffer.size(), std::min<std::uint64_t>(offset, size()));
  }

 private:
  std::string name_ = "fuzz.csv";
  std::string_view text_;
};

std::string read_rows(const Source& source, const csv::Layout& layout, std::uint64_t piece_size) {
  const InputFile file;
  std::string text;
  for (std::uint64_t from = layout.body_offset; from < source.size();) {
    csv::Piece piece(source, layout, from, std::min(from + piece_size, source.size()), {});
    CsvRows rows(piece, file);
    while (rows.next()) {
      text.append(rows.row()).append("\n").append(rows.text(0));
      rows.timestamp(1);
      rows.integer(2);
      rows.real(3);
    }
    const csv::PieceOutcome outcome = piece.take_outcome();
    if (outcome.hit_limit) break;
    if (outcome.begin != from || outcome.end <= from) std::abort();
    from = outcome.end;
  }
  return text;
}

void read_table(const Source& source, const CsvSpec& spec) {
  std::optional<csv::Layout> layout =
      csv::read_layout(source, source.name(), spec, [](auto&&...) {});
  if (!layout) return;
  std::vector<std::string> header;
  csv::extend_header(header, *layout);
  csv::bind_to_header(*layout, header, spec);
  const std::string whole = read_rows(source, *layout, source.size());
  if (!is_utf8(whole) || whole != read_rows(source, *layout, 1)) std::abort();
}

}  // namespace
}  // namespace tracemill

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const tracemill::TextSource source({reinterpret_cast<const char*>(data), size});
  try {
    tracemill::read_table(source, {});
    tracemill::read_table(source,
                          {.columns = {{"Name", "Op Name", true}}, .allows_short_rows = true});
  } catch (const tracemill::InputError&) {
    // Refusing input past a limit is the right result.
  }
  return 0;
}
