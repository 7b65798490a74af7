// The body of every reader of a TLV file:
//
//   for (const InputFile* file : context_.capture().files_of(role::memory_usage)) {
//     Steps reading = read_tlv<PoolEvent>(context_, *file, fixed_size, decode);
//     co_yield reading;
//   }
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "stages/formats/tlv.hpp"
#include "tracemill/context.hpp"
#include "tracemill/steps.hpp"

namespace tracemill {

/// Moves to the next record that can be read, reporting those that cannot. False at the end.
bool next_sound_record(const Context& context, const InputFile& file, TlvRecord& record);

/// Emits what `decode` makes of each piece, and reports a file that is empty or cut short.
Steps read_tlv_pieces(Context& context, const InputFile& file,
                      std::function<Rows(const TlvPiece&)> decode);

/// Emits what `decode(TlvRecord&, Interner&)` returns: a Record, or an optional one. It is called
/// from many threads, for sound records only. All damage to the file's structure is reported here.
template <class Record, class Decode>
Steps read_tlv(Context& context, const InputFile& file, std::size_t fixed_size, Decode decode) {
  return read_tlv_pieces(context, file,
                         [&context, &file, fixed_size, decode](const TlvPiece& piece) {
                           std::vector<Record> records;
                           records.reserve(piece.record_count);
                           Interner intern(context.symbols());
                           TlvRecord record(piece, fixed_size);
                           while (next_sound_record(context, file, record)) {
                             const std::optional<Record> decoded = decode(record, intern);
                             if (decoded) records.push_back(*decoded);
                           }
                           return Rows(Batch<Record>(std::move(records)));
                         });
}

}  // namespace tracemill
