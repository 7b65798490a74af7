#include "tracemill/tlv_reader.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "stages/formats/problems.hpp"
#include "stages/formats/tlv_pieces.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind cut_short{"tlv_cut_short", Severity::damage};
constexpr ProblemKind malformed_record{"tlv_malformed_record", Severity::damage};

/// Like TlvSplitter, for records of one size.
class BareSplitter {
 public:
  BareSplitter(const Source& source, std::size_t record_size)
      : source_(&source), record_size_(record_size) {}

  std::optional<TlvPiece> next(std::size_t size) {
    const std::size_t count = std::min<std::uint64_t>(size / record_size_ + 1,
                                                      (source_->size() - offset_) / record_size_);
    if (count == 0) return std::nullopt;
    TlvPiece piece{offset_, std::string(count * record_size_, '\0'), count};
    offset_ += source_->read(offset_, piece.bytes);
    return piece;
  }
  std::uint64_t offset() const { return offset_; }

 private:
  const Source* source_;
  std::size_t record_size_;
  std::uint64_t offset_ = 0;
};

void defer_decoding(Context& context, TlvPiece piece, const PieceDecoder& decode,
                    const std::shared_ptr<std::uint64_t>& kept) {
  context.defer([piece = std::move(piece), decode] { return decode(piece); },
                [kept](const PieceDelivery& deliver) { *kept += deliver(); });
}

template <class Splitter>
Routine deliver_pieces(Context& context, const InputFile& file, const Source& source,
                       Splitter splitter, PieceDecoder decode) {
  const auto kept = std::make_shared<std::uint64_t>(0);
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

}  // namespace

bool next_sound_record(const Context& context, const InputFile& file, TlvRecord& record) {
  return next_sound_record(context, file, record, nullptr);
}

bool next_sound_record(const Context& context, const InputFile& file, TlvRecord& record,
                       TlvRecord::Measure measure) {
  while (record.next(measure)) {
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

Routine deliver_tlv_pieces(Context& context, const InputFile& file, PieceDecoder decode) {
  const Source& source = context.open(file);
  return deliver_pieces(context, file, source, TlvSplitter(source), std::move(decode));
}

Routine deliver_bare_pieces(Context& context, const InputFile& file, std::size_t record_size,
                            PieceDecoder decode) {
  const Source& source = context.open(file);
  return deliver_pieces(context, file, source, BareSplitter(source, record_size),
                        std::move(decode));
}

Routine read_tlv_pieces(Context& context, const InputFile& file,
                        std::function<Rows(const TlvPiece&)> decode) {
  return deliver_tlv_pieces(context, file,
                            [&context, decode = std::move(decode)](const TlvPiece& piece) {
                              return PieceDelivery([&context, rows = decode(piece)] {
                                context.emit(rows);
                                return rows.size();
                              });
                            });
}

}  // namespace tracemill
