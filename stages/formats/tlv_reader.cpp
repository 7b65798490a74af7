#include "tracemill/tlv_reader.hpp"

#include <fmt/core.h>

#include "stages/formats/problems.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind cut_short{"tlv_cut_short", Severity::damage};
constexpr ProblemKind malformed_record{"tlv_malformed_record", Severity::damage};

void defer_decoding(Context& context, TlvPiece piece,
                    const std::function<Rows(const TlvPiece&)>& decode,
                    const std::shared_ptr<std::uint64_t>& kept) {
  context.defer([piece = std::move(piece), decode] { return decode(piece); },
                [&context, kept](Rows rows) {
                  *kept += rows.size();
                  context.emit(std::move(rows));
                });
}

}  // namespace

bool next_sound_record(const Context& context, const InputFile& file, TlvRecord& record) {
  while (record.next()) {
    if (record.flaw().empty()) return true;
    context.report(malformed_record, {.file = file.name, .byte = record.offset()},
                   fmt::format("skipped a record that {}", record.flaw()));
  }
  if (record.replaced_bytes() > 0) {
    context.report(not_utf8, {.file = file.name, .byte = record.first_replaced_at()},
                   not_utf8_message, record.replaced_bytes());
  }
  return false;
}

Routine read_tlv_pieces(Context& context, const InputFile& file,
                        std::function<Rows(const TlvPiece&)> decode) {
  const Source& source = context.open(file);
  const auto kept = std::make_shared<std::uint64_t>(0);
  TlvSplitter splitter(source);
  while (std::optional<TlvPiece> piece = splitter.next(context.piece_size())) {
    defer_decoding(context, std::move(*piece), decode, kept);
    co_yield Pause::until_room;
  }
  co_yield Pause::until_settled;

  if (source.size() == 0) {
    context.report(cut_short, {.file = file.name}, "is empty");
  } else if (splitter.offset() < source.size()) {
    context.report(cut_short, {.file = file.name, .byte = splitter.offset()},
                   fmt::format("ends inside a record at byte {}; kept {}", splitter.offset(),
                               counted(*kept, "record")));
  }
}

}  // namespace tracemill
