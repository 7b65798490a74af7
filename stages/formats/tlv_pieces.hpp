// Reading binary files piece by piece, for readers that keep records rather than emit them.
#pragma once

#include <cstddef>
#include <functional>

#include "tracemill/tlv_reader.hpp"

namespace tracemill {

/// Hands over what was made of a piece, in file order, and returns how many records that was.
using PieceDelivery = std::function<std::size_t()>;
/// Called from many threads.
using PieceDecoder = std::function<PieceDelivery(const TlvPiece&)>;

// Both report a file that is empty or cut short, and end when every piece is delivered.

Routine deliver_tlv_pieces(Context& context, const InputFile& file, PieceDecoder decode);
/// For a file of fixed parts end to end, with no type or length.
Routine deliver_bare_pieces(Context& context, const InputFile& file, std::size_t record_size,
                            PieceDecoder decode);

}  // namespace tracemill
