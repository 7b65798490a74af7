// Spans for records that come from no text, such as a database's rows. What a record has no field
// for (an event's args, a kernel's counters) is then neither interned nor held in memory.
//
//   SpanTexts texts;                        // one for each batch
//   texts.add(kernels.size(), counters);    // the text of the record that is added next
//   kernels.push_back(kernel);
//   ...
//   store_.attach(texts, kernels, &Kernel::row);
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tracemill/context.hpp"

namespace tracemill {

/// The texts of one batch's records. For one thread.
class SpanTexts {
 public:
  /// `record` is an index in the batch. Throws if the text is longer than Span::max_size.
  void add(std::size_t record, std::string_view text);

 private:
  friend class SpanStore;

  std::string bytes_;
  std::vector<std::pair<std::size_t, std::size_t>> sizes_;  // of each record's text
};

/// Keeps texts in a scratch file. Thread-safe. The spans outlive it: they are valid until the
/// capture ends.
class SpanStore {
 public:
  /// `name` is what messages call the texts' source.
  SpanStore(const Context& context, std::string name)
      : context_(&context), name_(std::move(name)) {}

  /// Stores the texts in one write, points each record's `member` at its own, and empties `texts`.
  template <class Record>
  void attach(SpanTexts& texts, std::vector<Record>& records, Span Record::*member) {
    if (texts.sizes_.empty()) return;
    auto [source, offset] = store(texts.bytes_);
    for (const auto& [record, size] : texts.sizes_) {
      records.at(record).*member = Span(*source, offset, size);
      offset += size;
    }
    texts.bytes_.clear();
    texts.sizes_.clear();
  }

 private:
  std::pair<const Source*, std::uint64_t> store(std::string_view bytes);

  const Context* context_;
  std::string name_;
  std::once_flag created_;
  ScratchFile* file_ = nullptr;
};

/// For a codec's `decode`, whose `encode` stored a span's text: gives that text a span again, on
/// disk and valid until the job ends. Empty for empty text.
Span restore_span(std::string_view text);

/// Changes when a capture's sources and symbols are freed, after which others may take their
/// addresses. A cache that outlives a stage, as behind a computed column, must then start afresh.
std::uint64_t source_generation();
void end_source_generation();

}  // namespace tracemill
