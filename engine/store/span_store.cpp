#include "tracemill/span_store.hpp"

#include <atomic>
#include <stdexcept>

#include "engine/store/batch_codec.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill {
namespace {

thread_local engine::SpanRestorer* current_restorer = nullptr;
std::atomic<std::uint64_t> ended_generations = 0;

void require_span_size(std::string_view text) {
  if (text.size() <= Span::max_size) return;
  throw std::length_error("a record has " + readable_bytes(text.size()) +
                          " of text, and the limit is 16 MiB");
}

void require_span_offset(const Source& source, std::uint64_t end) {
  if (end <= Span::max_offset) return;
  throw std::length_error(source.name() + " exceeds the 1 TiB that spans can address");
}

}  // namespace

void SpanTexts::add(std::size_t record, std::string_view text) {
  require_span_size(text);
  bytes_ += text;
  sizes_.emplace_back(record, text.size());
}

std::pair<const Source*, std::uint64_t> SpanStore::store(std::string_view bytes) {
  std::call_once(created_, [this] { file_ = &context_->create_scratch_file(name_); });
  const std::uint64_t offset = file_->append(bytes);
  require_span_offset(file_->source(), offset + bytes.size());
  return {&file_->source(), offset};
}

std::uint64_t source_generation() {
  return ended_generations;
}
void end_source_generation() {
  ++ended_generations;
}

Span restore_span(std::string_view text) {
  if (text.empty()) return {};
  if (current_restorer == nullptr) throw std::logic_error("restore_span is only for codecs");
  return current_restorer->restore(text);
}

Rows engine::SpanRestorer::during(const std::function<Rows()>& decode) {
  struct Turn {
    SpanRestorer* earlier;
    ~Turn() { current_restorer = earlier; }
  };
  const Turn turn{std::exchange(current_restorer, this)};
  Rows rows = decode();
  spool_.source();  // writes out what the spans point at
  return rows;
}

Span engine::SpanRestorer::restore(std::string_view text) {
  require_span_size(text);
  const std::uint64_t offset = spool_.add(text).offset;
  require_span_offset(file_->source(), offset + text.size());
  return {file_->source(), offset, text.size()};
}

}  // namespace tracemill
