// A batch as a stored::Batch message (proto/manifest.proto).
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "tracemill/record.hpp"
#include "tracemill/spool.hpp"

namespace tracemill::engine {

std::string encode_batch(const Rows& rows);

/// `type` is null for a table. Columns are bound by name, so a record type may gain or lose some
/// between the version that stored a batch and the one that reads it.
Rows decode_batch(std::string_view bytes, const RecordType* type, SymbolPool& symbols);

/// A batch for as long as somebody else keeps it.
class WeakRows {
 public:
  WeakRows() = default;
  explicit WeakRows(const Rows& rows);

  std::optional<Rows> lock() const;

 private:
  Rows shell_;
  std::weak_ptr<const void> records_;
};

/// Thread-safe. Its spans are valid as long as the context's scratch files.
class SpanRestorer {
 public:
  explicit SpanRestorer(const Context& context)
      : file_(&context.create_scratch_file("stored records' text")),
        spool_(*file_, Spool::default_memory_limit) {}

  /// Serves `restore_span` on this thread while `decode` runs.
  Rows during(const std::function<Rows()>& decode);
  Span restore(std::string_view text);

 private:
  ScratchFile* file_;
  Spool spool_;
};

}  // namespace tracemill::engine
