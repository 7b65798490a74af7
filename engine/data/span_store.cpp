#include "tracemill/span_store.hpp"

#include <stdexcept>

#include "tracemill/numbers.hpp"

namespace tracemill {

void SpanTexts::add(std::size_t record, std::string_view text) {
  if (text.size() > Span::max_size) {
    throw std::length_error("a record has " + readable_bytes(text.size()) +
                            " of text, and the limit is 16 MiB");
  }
  bytes_ += text;
  sizes_.emplace_back(record, text.size());
}

std::pair<const Source*, std::uint64_t> SpanStore::store(std::string_view bytes) {
  std::call_once(created_, [this] { file_ = &context_->create_scratch_file(name_); });
  const std::uint64_t offset = file_->append(bytes);
  if (offset + bytes.size() > Span::max_offset) {
    throw std::length_error(name_ + " has more than the 1 TiB of text that spans can address");
  }
  return {&file_->source(), offset};
}

}  // namespace tracemill
