// A batch as a stored::Batch message (proto/manifest.proto).
#pragma once

#include "tracemill/record.hpp"

namespace tracemill::engine {

std::string encode_batch(const Rows& rows);

/// `type` is null for a table. Columns are bound by name, so a record type may gain or lose some
/// between the version that stored a batch and the one that reads it.
Rows decode_batch(std::string_view bytes, const RecordType* type, SymbolPool& symbols);

}  // namespace tracemill::engine
