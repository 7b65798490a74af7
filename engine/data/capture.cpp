#include "tracemill/capture.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "tracemill/numbers.hpp"

namespace tracemill {

std::vector<const InputFile*> Capture::files_of(std::string_view role) const {
  std::vector<const InputFile*> found;
  for (const InputFile& file : files) {
    if (file.role == role) found.push_back(&file);
  }
  return found;
}

std::string_view Capture::attribute(std::string_view key) const {
  for (const auto& [known, value] : attributes) {
    if (known == key) return value;
  }
  return {};
}

std::string Source::read_all() const {
  std::string bytes(size(), '\0');
  bytes.resize(read(0, bytes));
  return bytes;
}

std::string Span::load() const {
  std::string text(size(), '\0');
  if (!empty()) text.resize(source_->read(offset(), text));
  return text;
}

void SpanReader::fill(const Span& span) {
  // Small enough to stay in cache beside what is being written from it.
  constexpr std::size_t read_ahead = 128 * 1024;
  buffer_.resize(std::max({buffer_.size(), span.size(), read_ahead}));
  source_ = span.source();
  offset_ = span.offset();
  filled_ = 0;
  if (span.empty()) return;
  filled_ = source_->read(offset_, buffer_);
  if (filled_ < span.size()) throw std::logic_error("a span lies outside " + source_->name());
}

std::string_view to_string(CaptureStatus status) {
  switch (status) {
    case CaptureStatus::ok:
      return "ok";
    case CaptureStatus::degraded:
      return "degraded";
    case CaptureStatus::failed:
      return "failed";
    case CaptureStatus::missing:
      break;
  }
  return "missing";
}

std::string Problem::to_string() const {
  std::string text = place.file;
  const auto add_position = [&text](std::string_view unit, std::uint64_t number) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", unit, number);
  };
  if (place.line != 0) add_position("line", place.line);
  if (place.byte) add_position("byte", *place.byte);
  if (!text.empty()) text += ": ";
  text += message;
  if (count > 1) text += fmt::format(" (and {} more)", with_thousands(count - 1));
  return text;
}

}  // namespace tracemill
