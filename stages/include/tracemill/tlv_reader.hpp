// The frameworks' type-length-value files: a run of records, each a fixed part and then text
// fields.
//
// The body of every reader of a TLV file:
//
//   for (const InputFile* file : context_.capture().files_of(role::memory_usage)) {
//     Routine reading = read_tlv<PoolEvent>(context_, *file, fixed_size, decode);
//     co_yield reading;
//   }
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <forward_list>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/capture.hpp"
#include "tracemill/context.hpp"
#include "tracemill/routine.hpp"

namespace tracemill {

constexpr std::size_t max_tlv_record_size = std::size_t{16} << 20;

/// Whole records, one after the other.
struct TlvPiece {
  std::uint64_t offset = 0;
  std::string bytes;
  std::size_t record_count = 0;
};

/// Cuts a file between records. A length is checked against the file before anything is allocated.
class TlvSplitter {
 public:
  explicit TlvSplitter(const Source& source) : source_(&source) {}

  /// About `size` bytes, and at least one record. Empty when no whole record is left. Throws
  /// InputError at a record above max_tlv_record_size.
  std::optional<TlvPiece> next(std::size_t size);

  /// The end of the last whole record. In the end, less than the file's size if it was cut short.
  std::uint64_t offset() const { return offset_; }

 private:
  const Source* source_;
  std::uint64_t offset_ = 0;
};

/// Steps through the records of a piece.
class TlvRecord {
 public:
  TlvRecord(const TlvPiece& piece, std::size_t fixed_size)
      : piece_(&piece), rest_(piece.bytes), fixed_size_(fixed_size) {}

  /// Moves to the next record, or at first to the first. False at the end.
  bool next() { return next(nullptr); }
  /// Says from a record's body how long its fixed part is, where that varies.
  using Measure = std::size_t (*)(std::string_view body);
  bool next(Measure measure);
  std::size_t fixed_size() const { return fixed_size_; }
  /// Why the record cannot be read, or nothing if it can.
  std::string_view flaw() const { return flaw_; }
  std::uint64_t offset() const { return offset_; }

  /// The next number of the fixed part; 0 past its end.
  template <class Number>
  Number take() {
    static_assert(std::endian::native == std::endian::little);
    Number number{};
    if (fixed_.size() < sizeof number) return number;
    std::memcpy(&number, fixed_.data(), sizeof number);
    fixed_.remove_prefix(sizeof number);
    return number;
  }

  bool has(std::size_t field) const { return ((present_ >> field) & 1U) != 0; }
  /// A field below 31 as valid UTF-8, until `next`. Empty if absent.
  std::string_view text(std::size_t field);
  /// For a record that has one field, whatever its type.
  std::string_view only_text() { return present_ == 0 ? "" : text(std::countr_zero(present_)); }

  /// How many bytes `text` has replaced in this piece, and in which record it first did.
  std::uint64_t replaced_bytes() const { return replaced_bytes_; }
  std::uint64_t first_replaced_at() const { return first_replaced_at_; }

 private:
  void index_fields(std::string_view fields);

  const TlvPiece* piece_;
  std::string_view rest_;
  std::size_t fixed_size_;

  std::uint64_t offset_ = 0;
  std::string_view flaw_;
  std::string_view fixed_;
  std::uint32_t present_ = 0;
  std::array<std::string_view, 32> fields_{};

  std::forward_list<std::string> repaired_;
  std::uint64_t replaced_bytes_ = 0;
  std::uint64_t first_replaced_at_ = 0;
};

/// Moves to the next record that can be read, reporting those that cannot. False at the end.
bool next_sound_record(const Context& context, const InputFile& file, TlvRecord& record);
bool next_sound_record(const Context& context, const InputFile& file, TlvRecord& record,
                       TlvRecord::Measure measure);

/// Emits what `decode` makes of each piece, and reports a file that is empty or cut short.
Routine read_tlv_pieces(Context& context, const InputFile& file,
                        std::function<Rows(const TlvPiece&)> decode);

/// Emits what `decode(TlvRecord&, Interner&)` returns: a Record, or an optional one. It is called
/// from many threads, for sound records only. All damage to the file's structure is reported here.
template <class Record, class Decode>
Routine read_tlv(Context& context, const InputFile& file, std::size_t fixed_size, Decode decode) {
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
