// What the readers of torch_npu's files share: the clock, and the way through a file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stages/captures/torch_files.hpp"
#include "stages/formats/tlv_pieces.hpp"
#include "stages/timeline/host_clock.hpp"
#include "stages/torch/layouts.hpp"
#include "tracemill/ascend/intervals.hpp"

namespace tracemill::torch {

constexpr ProblemKind impossible_record{"torch_record_impossible", Severity::damage};

/// A capture's file of one role, which must be there. Its const members are thread-safe, and it
/// belongs in the stage, since deferred work uses it.
class HostFile {
 public:
  HostFile(Context& context, const char* role)
      : context_(context),
        file_(*context.capture().files_of(role).at(0)),
        clock_(timeline::HostClock::of_torch_capture(context)) {}

  /// Empty, and reported, for ticks that are out of order or out of range.
  template <class Record>
  std::optional<Interval> time_of(const Ticked<Record>& ticked, std::uint64_t offset) const {
    return clock_.span_of(ticked.start_tick, ticked.end_tick, context_, file_, offset);
  }

  /// The record with its `start` and `duration`, on the same terms.
  template <class Record>
  std::optional<Record> timed(Ticked<Record> ticked, std::uint64_t offset) const {
    const std::optional<Interval> time = time_of(ticked, offset);
    if (!time) return std::nullopt;
    ticked.record.start = time->start;
    ticked.record.duration = time->end - time->start;
    return ticked.record;
  }

  void report(const ProblemKind& kind, std::optional<std::uint64_t> offset,
              std::string message) const {
    context_.report(kind, {.file = file_.name, .byte = offset}, std::move(message));
  }

  /// Gives `take` each piece's vector of what `decode(TlvRecord&, Interner&)` returns, if anything.
  template <class Record, class Decode, class Take>
  Routine read(TlvRecord::Measure measure, Decode decode, Take take) const {
    return deliver_tlv_pieces(context_, file_, [=, this](const TlvPiece& piece) {
      std::vector<Record> records;
      records.reserve(piece.record_count);
      Interner intern(context_.symbols());
      for (TlvRecord record(piece, 0); next_sound_record(context_, file_, record, measure);) {
        const std::optional<Record> decoded = decode(record, intern);
        if (decoded) records.push_back(*decoded);
      }
      return delivery(std::move(records), take);
    });
  }

  /// The same for bare records, with `decode(bytes, offset)`.
  template <class Record, class Decode, class Take>
  Routine read_bare(std::size_t size, Decode decode, Take take) const {
    return deliver_bare_pieces(context_, file_, size, [=](const TlvPiece& piece) {
      std::vector<Record> records;
      records.reserve(piece.record_count);
      for (std::size_t at = 0; at < piece.bytes.size(); at += size) {
        const std::optional<Record> decoded =
            decode(std::string_view(piece.bytes).substr(at, size), piece.offset + at);
        if (decoded) records.push_back(*decoded);
      }
      return delivery(std::move(records), take);
    });
  }

  /// A `take` that emits.
  auto emitter() const {
    return [this](auto records) { context_.emit(std::move(records)); };
  }

 private:
  template <class Record, class Take>
  static PieceDelivery delivery(std::vector<Record> records, const Take& take) {
    return [held = std::make_shared<std::vector<Record>>(std::move(records)), take] {
      const std::size_t count = held->size();
      take(std::move(*held));
      return count;
    };
  }

  Context& context_;
  const InputFile& file_;
  timeline::HostClock clock_;
};

/// For Declaration::only_if.
template <const char* const& role>
bool has_file(const Capture& capture) {
  return is_from_torch(capture) && !capture.files_of(role).empty();
}

/// How many records make a batch of about a piece's size.
template <class Record>
std::size_t batch_size_of(const Context& context) {
  return context.piece_size() / sizeof(Record) + 1;
}

}  // namespace tracemill::torch
