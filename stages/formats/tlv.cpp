#include <algorithm>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"
#include "tracemill/tlv_reader.hpp"

namespace tracemill {
namespace {

/// What stands before a record, and before each of its fields.
struct Header {
  static constexpr std::size_t size = 6;

  explicit Header(const char* bytes) {
    std::memcpy(&type, bytes, sizeof type);
    std::memcpy(&length, bytes + sizeof type, sizeof length);
  }
  std::uint64_t whole_size() const { return std::uint64_t{size} + length; }

  std::uint16_t type = 0;
  std::uint32_t length = 0;
};

void keep_whole_records(TlvPiece& piece) {
  std::string& bytes = piece.bytes;
  std::size_t end = 0;
  while (bytes.size() - end >= Header::size) {
    const Header header(bytes.data() + end);
    if (header.whole_size() > bytes.size() - end || header.length > max_tlv_record_size) break;
    end += header.whole_size();
    ++piece.record_count;
  }
  bytes.resize(end);
}

}  // namespace

std::optional<TlvPiece> TlvSplitter::next(std::size_t size) {
  const std::uint64_t left = source_->size() - offset_;
  if (left < Header::size) return std::nullopt;

  TlvPiece piece{.offset = offset_};
  const auto read = [&](std::uint64_t count) {
    piece.bytes.resize(count);
    source_->read(offset_, piece.bytes);
  };
  read(std::clamp<std::uint64_t>(size, Header::size, left));

  const Header first(piece.bytes.data());
  if (first.whole_size() > left) return std::nullopt;
  if (first.length > max_tlv_record_size) {
    throw InputError({.file = source_->name(), .byte = offset_},
                     "a record of " + counted(first.length, "byte") + " is past the limit of " +
                         counted(max_tlv_record_size, "byte"));
  }
  if (first.whole_size() > piece.bytes.size()) read(first.whole_size());

  keep_whole_records(piece);
  offset_ += piece.bytes.size();
  return piece;
}

bool TlvRecord::next(Measure measure) {
  if (rest_.size() < Header::size) return false;
  offset_ = piece_->offset + (piece_->bytes.size() - rest_.size());
  const std::string_view body = rest_.substr(Header::size, Header(rest_.data()).length);
  rest_.remove_prefix(Header::size + body.size());

  flaw_ = {};
  present_ = 0;
  repaired_.clear();
  if (measure != nullptr) fixed_size_ = measure(body);
  fixed_ = body.substr(0, fixed_size_);
  if (body.empty()) {
    flaw_ = "is empty";
  } else if (body.size() < fixed_size_) {
    flaw_ = "is shorter than its fixed part";
  } else {
    index_fields(body.substr(fixed_size_));
  }
  return true;
}

void TlvRecord::index_fields(std::string_view fields) {
  while (fields.size() >= Header::size) {
    const Header header(fields.data());
    if (header.whole_size() > fields.size()) break;
    // No layout names a type this high, but `only_text` must find it.
    const std::size_t place = std::min<std::size_t>(header.type, fields_.size() - 1);
    fields_[place] = fields.substr(Header::size, header.length);
    present_ |= std::uint32_t{1} << place;
    fields.remove_prefix(header.whole_size());
  }
  if (!fields.empty()) flaw_ = "has a field that runs past its end";
}

std::string_view TlvRecord::text(std::size_t field) {
  if (!has(field)) return {};
  if (!is_utf8(fields_[field])) {
    if (replaced_bytes_ == 0) first_replaced_at_ = offset_;
    std::string& repaired = repaired_.emplace_front(fields_[field]);
    replaced_bytes_ += repair_utf8(repaired);
    fields_[field] = repaired;
  }
  return fields_[field];
}

}  // namespace tracemill
