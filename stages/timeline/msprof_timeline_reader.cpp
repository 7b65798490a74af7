#include <deque>
#include <mutex>

#include <fmt/core.h>

#include "stages/formats/problems.hpp"
#include "stages/formats/trace_file.hpp"
#include "stages/timeline/register.hpp"
#include "stages/timeline/stash.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

using trace::Flaw;
using trace::Piece;

constexpr ProblemKind cut_short{"timeline_cut_short", Severity::damage};
constexpr ProblemKind unreadable{"timeline_unreadable", Severity::damage};
constexpr ProblemKind trailing_text{"timeline_trailing_text", Severity::damage};
constexpr ProblemKind malformed_event{"timeline_malformed_event", Severity::damage};
constexpr ProblemKind rounded_time{"timeline_rounded_time", Severity::damage};
constexpr ProblemKind zero_time{"timeline_zero_time", Severity::damage};
constexpr ProblemKind non_finite_number{"timeline_non_finite_number", Severity::note};

bool is_at_zero(const Event& event) {
  return event.start == 0 && event.phase != phase::metadata;
}

class MsprofTimelineReader {
 public:
  explicit MsprofTimelineReader(Context& context) : context_(context), at_zero_(context) {}

  Routine finish() {
    for (const InputFile* input : context_.capture().files_of(role::timeline)) {
      Routine reading = read(*input);
      co_yield reading;
    }
    if (has_epoch_times_) {
      for (const auto& [place, count] : zero_counts_) {
        context_.report(zero_time, place, "left out an event with ts 0 among epoch times", count);
      }
      co_return;
    }
    while (const std::optional<Batch<Event>> events = at_zero_.take()) {
      context_.emit(*events);
      co_yield Pause::until_room;
    }
  }

 private:
  /// How far the pieces of one file have been confirmed.
  struct Progress {
    const InputFile* input;
    trace::File file;
    std::uint64_t position = 0;
    std::uint64_t kept = 0;
    bool ended = false;
  };

  Routine read(const InputFile& input) {
    const Source& source = context_.open_text(input);
    Progress& progress = files_.emplace_back(Progress{&input, open(source)});
    if (!progress.file.first_position()) {
      context_.report(unreadable, {.file = input.name},
                      source.size() == 0 ? "is empty" : "holds no array of trace events");
      co_return;
    }
    progress.position = *progress.file.first_position();
    const std::size_t step = context_.piece_size();
    for (std::uint64_t from = progress.position; from <= source.size(); from += step) {
      defer_piece(progress, from, std::min(from + step, source.size()));
      co_yield Pause::until_room;
    }
    co_yield Pause::until_settled;
  }

  trace::File open(const Source& source) {
    return {source, context_.symbols(), [this](std::string_view text) {
              std::call_once(repaired_created_, [this] {
                repaired_ = &context_.create_scratch_file("repaired timeline events");
              });
              return Span(repaired_->source(), repaired_->append(text), text.size());
            }};
  }

  void defer_piece(Progress& progress, std::uint64_t from, std::uint64_t until) {
    context_.defer([&progress, from, until] { return progress.file.guess_and_read(from, until); },
                   [this, &progress, until](std::optional<Piece> guess) {
                     if (progress.ended || progress.position > until) return;
                     const bool confirmed = guess && guess->begin == progress.position;
                     accept(progress, confirmed ? std::move(*guess)
                                                : progress.file.read(progress.position, until));
                   });
  }

  void accept(Progress& progress, Piece piece) {
    const std::string& file = progress.input->name;
    progress.position = piece.end;
    progress.kept += piece.events.size();
    progress.ended = piece.ending != Piece::Ending::none;
    for (const Flaw& flaw : piece.flaws) report(file, flaw);

    if (piece.ending == Piece::Ending::cut_short) {
      context_.report(cut_short, {.file = file, .byte = piece.end},
                      fmt::format("is cut short after byte {}; kept {}", piece.end,
                                  counted(progress.kept, "event")));
    } else if (piece.ending == Piece::Ending::trailing_text) {
      context_.report(
          trailing_text, {.file = file, .byte = piece.end},
          "ignored what follows the end of the array; kept " + counted(progress.kept, "event"));
    }
    observe_times(piece.events);
    hold_back_zeros(file, piece.events);
    context_.emit(std::move(piece.events));
  }

  void report(const std::string& file, const Flaw& flaw) const {
    const Place place{.file = file, .byte = flaw.offset};
    switch (flaw.kind) {
      case Flaw::malformed:
        return context_.report(malformed_event, place,
                               fmt::format("skipped an event: {}", flaw.reason));
      case Flaw::rounded_time:
        return context_.report(rounded_time, place,
                               "skipped an event whose ts was rounded, as by a spreadsheet");
      case Flaw::replaced_characters:
        return context_.report(not_utf8, place, not_utf8_message, flaw.count);
      case Flaw::replaced_numbers:
        return context_.report(non_finite_number, place,
                               "wrote null for NaN or Infinity, which JSON lacks", flaw.count);
    }
  }

  void observe_times(const std::vector<Event>& events) {
    if (has_epoch_times_) return;
    const auto dated = std::ranges::find_if(
        events, [](const Event& event) { return event.start >= earliest_epoch_time; });
    has_epoch_times_ = dated != events.end();
    if (has_epoch_times_) context_.observe_time(dated->start);
  }

  /// Whether 0 is a real time depends on the other events, some of which are yet to come.
  void hold_back_zeros(const std::string& file, std::vector<Event>& events) {
    const auto first = std::ranges::find_if(events, is_at_zero);
    if (first == events.end()) return;
    if (zero_counts_.empty() || zero_counts_.back().first.file != file) {
      Place place{.file = file};
      if (first->source.source()->name() == file) place.byte = first->source.offset();
      zero_counts_.emplace_back(place, 0);
    }
    std::vector<Event> zeros;
    std::copy_if(first, events.end(), std::back_inserter(zeros), is_at_zero);
    zero_counts_.back().second += zeros.size();
    at_zero_.add(std::move(zeros));
    std::erase_if(events, is_at_zero);
  }

  Context& context_;
  std::deque<Progress> files_;
  std::once_flag repaired_created_;
  ScratchFile* repaired_ = nullptr;

  bool has_epoch_times_ = false;
  EventStash at_zero_;
  std::vector<std::pair<Place, std::uint64_t>> zero_counts_;  // one for each file
};

}  // namespace

void register_msprof_timeline_reader(Registry& registry) {
  registry
      .add<MsprofTimelineReader>(
          "msprof_timeline_reader", Scope::capture,
          "Reads msprof's timeline, or the trace_view.json of an analysed capture, of any size. A "
          "damaged event is skipped, and a file that is cut short gives its whole events.")
      .output<Event>("every event, in file order");
}

}  // namespace tracemill::timeline
