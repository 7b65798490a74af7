#include "stages/perfetto/encoder.hpp"

#include <fmt/core.h>

#include "stages/formats/json_text.hpp"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::perfetto {
namespace {

constexpr ProblemKind events_left_out{"perfetto_events_left_out", Severity::note};
constexpr ProblemKind flows_left_out{"perfetto_flows_left_out", Severity::note};

/// Fixed, since the file's bytes depend on it.
constexpr std::size_t events_per_piece = 8192;

constexpr char old_instant_phase = 'I';

}  // namespace

TraceEncoder::TraceEncoder(const Context& context, TracePlan plan, Deliver deliver)
    : context_(context),
      plan_(std::move(plan)),
      deliver_(std::move(deliver)),
      layout_(context, plan_),
      spool_(context, "waiting events") {}

bool TraceEncoder::is_wanted(const Event& event) const {
  return touches(plan_.windows, {event.start, event.end()});
}

void TraceEncoder::add(const Batch<Event>& events) {
  for (const Event& event : events) {
    if (event.phase == phase::metadata) {
      layout_.add_metadata(event);
      continue;
    }
    if (!is_wanted(event)) continue;
    const bool is_slice = event.phase == phase::slice || event.phase == phase::instant ||
                          event.phase == old_instant_phase;
    const bool has_valid_time = event.start >= plan_.clock_offset && event.duration >= 0;
    if (has_valid_time && is_slice) {
      keep(event, layout_.add_slice(event));
    } else if (has_valid_time && event.phase == phase::counter) {
      keep(event, layout_.add_counter(event));
    } else if (event.is_flow()) {
      layout_.add_flow_event(event);
    } else {
      ++unsupported_events_;
    }
  }
}

void TraceEncoder::keep(const Event& event, std::uint32_t number) {
  filling_.push_back({event.start, event.name, event.category, event.extra_args, event.source,
                      number, event.phase, event.duration == 0});
  if (filling_.size() == events_per_piece) put_off(std::exchange(filling_, {}));
}

void TraceEncoder::put_off(const std::vector<Entry>& entries) {
  if (!entries.empty()) waiting_.push_back(spool_.add_records(entries));
}

// Perfetto draws a flow from the slice that starts first, and a rank that waits has started first.
// So the flow ends at an instant inside that rank's operator, surely after the last rank's start.
void TraceEncoder::add_meetings() {
  const std::vector<std::optional<Layout::Collective>> found = layout_.find_meetings();
  for (std::size_t index = 0; index < found.size(); ++index) {
    const std::optional<Layout::Collective>& collective = found[index];
    const TracePlan::Meeting& meeting = plan_.meetings[index];
    if (!collective) continue;
    if (meeting.last_rank == plan_.rank) {
      layout_.attach_flow(collective->slice, meeting.flow);
      continue;
    }
    SymbolPool& symbols = context_.symbols();
    const Event arrival{.start = meeting.last_start + TracePlan::Meeting::tolerance + 1,
                        .pid = collective->pid,
                        .tid = collective->tid,
                        .name = symbols.intern(fmt::format("Rank {} arrives", meeting.last_rank)),
                        .category = symbols.intern("last_arrival"),
                        .phase = phase::instant};
    if (!is_wanted(arrival)) continue;
    const Layout::SliceId instant = layout_.add_slice(arrival);
    layout_.attach_flow(instant, meeting.flow);
    keep(arrival, instant);
  }
}

Routine TraceEncoder::finish() {
  add_meetings();
  put_off(std::exchange(filling_, {}));
  layout_.settle();
  if (unsupported_events_ > 0) {
    context_.report(events_left_out, {},
                    fmt::format("the Perfetto trace leaves out {} with a negative time or length, "
                                "or with a phase other than X, i, I, C, s, t and f",
                                counted(unsupported_events_, "event")));
  }
  const bool is_whole = plan_.layers.empty() && plan_.windows == TracePlan().windows;
  if (is_whole && !plan_.finding && layout_.loose_flow_events() > 0) {
    context_.report(flows_left_out, {},
                    fmt::format("the Perfetto trace leaves out {} for want of an end or of a slice "
                                "to attach it to",
                                counted(layout_.loose_flow_events(), "flow")));
  }
  if (layout_.tracks().empty()) co_return;

  defer_writing([this](WritersByStep& writers) {
    PacketWriter& writer = writers[TraceChunk::every_step];
    writer.order_processes();
    for (const Track& track : layout_.tracks()) writer.declare(track);
  });
  Routine ends = encode_ends();
  co_yield ends;
  Routine entries = encode_entries();
  co_yield entries;
  co_yield Pause::until_settled;
  deliver_({.file = plan_.file});
}

Routine TraceEncoder::encode_ends() {
  for (const Layout::Thread& thread : layout_.threads()) {
    for (std::span<const Layout::Slice> rest = thread.slices; !rest.empty();) {
      const auto slices = rest.first(std::min(rest.size(), events_per_piece));
      rest = rest.subspan(slices.size());
      defer_writing([this, slices](WritersByStep& writers) {
        for (const Layout::Slice& slice : slices) {
          const std::uint64_t track = layout_.track_of_slice(slice.id);
          if (track == 0 || slice.end == slice.start) continue;
          writers[step_at(slice.start)].end(track, slice.end - plan_.clock_offset);
        }
      });
      co_yield Pause::until_room;
    }
  }
}

Routine TraceEncoder::encode_entries() {
  for (int round = 0; !waiting_.empty(); ++round) {
    const std::vector<Spool::Extent> due = std::exchange(waiting_, {});
    for (const Spool::Extent piece : due) {
      std::vector<Entry> entries = spool_.read_records<Entry>(piece);
      const auto later = std::ranges::stable_partition(entries, [&](const Entry& entry) {
        return entry.phase == phase::counter || layout_.round_of(entry.number) == round;
      });
      put_off({later.begin(), later.end()});
      entries.erase(later.begin(), later.end());
      defer_writing([this, now = std::move(entries)](WritersByStep& writers) {
        write_entries(now, writers);
      });
      co_yield Pause::until_room;
    }
  }
}

void TraceEncoder::defer_writing(std::function<void(WritersByStep&)> write) {
  context_.defer(
      [this, write = std::move(write)] {
        WritersByStep writers;
        write(writers);
        std::vector<TraceChunk> chunks;
        for (auto& [step, writer] : writers) chunks.push_back({plan_.file, step, writer.finish()});
        return chunks;
      },
      [this](std::vector<TraceChunk> chunks) {
        for (TraceChunk& chunk : chunks) {
          if (!chunk.bytes.empty()) deliver_(std::move(chunk));
        }
      });
}

void TraceEncoder::write_entries(const std::vector<Entry>& entries, WritersByStep& writers) const {
  SpanReader read;
  std::string merged_args;
  std::vector<std::uint64_t> flows;
  for (const Entry& entry : entries) {
    const bool is_counter = entry.phase == phase::counter;
    const std::uint64_t track =
        is_counter ? layout_.counters_track() : layout_.track_of_slice(entry.number);
    if (track == 0 || (is_counter && layout_.prefix_of(entry.number).empty())) continue;

    std::string_view args = entry.extra_args.view();
    if (!entry.source.empty()) args = find_json_member(read(entry.source), "args");
    if (!entry.source.empty() && !entry.extra_args.empty()) {
      merged_args.clear();
      append_merged_objects(merged_args, args, entry.extra_args.view());
      args = merged_args;
    }

    PacketWriter& writer = writers[step_at(entry.start)];
    const Nanoseconds time = entry.start - plan_.clock_offset;
    if (is_counter) {
      writer.count(track, time, layout_.prefix_of(entry.number), entry.name.view(), args);
      continue;
    }
    const bool is_instant = entry.phase != phase::slice;
    layout_.get_flows(entry.number, flows);
    writer.begin({track, time, is_instant, entry.name.view(), entry.category.view(), args, flows});
    if (!is_instant && entry.has_no_length) writer.end(track, time);
  }
}

// What precedes the first step goes with it.
std::int64_t TraceEncoder::step_at(Nanoseconds time) const {
  if (plan_.cuts.empty()) return TraceChunk::every_step;
  const auto next = std::ranges::partition_point(
      plan_.cuts.begin() + 1, plan_.cuts.end(),
      [time](const TracePlan::Step& step) { return step.window.start <= time; });
  return std::prev(next)->number;
}

}  // namespace tracemill::perfetto
