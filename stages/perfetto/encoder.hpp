// Turns one rank's timeline into packets.
//
// Perfetto sorts packets by time, and keeps the file's order only among those of one nanosecond.
// So nothing needs sorting here: the ends of all slices go first, from the index, and then the
// starts in the order of their coming, which reads their args straight through the source.
#pragma once

#include <functional>
#include <map>

#include "stages/perfetto/layout.hpp"
#include "tracemill/routine.hpp"
#include "tracemill/spool.hpp"

namespace tracemill::perfetto {

class TraceEncoder {
 public:
  using Deliver = std::function<void(TraceChunk)>;

  /// `deliver` gets the chunks in order, as one of the stage's own calls.
  TraceEncoder(const Context& context, TracePlan plan, Deliver deliver);
  TraceEncoder(const TraceEncoder&) = delete;
  TraceEncoder& operator=(const TraceEncoder&) = delete;

  void add(const Batch<Event>& events);
  /// Delivers nothing if there is nothing to show.
  Routine finish();

 private:
  /// What an event's packet needs beyond the layout.
  struct Entry {
    Nanoseconds start = 0;
    Symbol name;
    Symbol category;
    Symbol extra_args;
    Span source;
    std::uint32_t number = 0;  // of the slice, or of a counter's process
    char phase = 0;
    bool has_no_length = false;
  };
  using WritersByStep = std::map<std::int64_t, PacketWriter>;

  bool is_wanted(const Event& event) const;
  void keep(const Event& event, std::uint32_t number);
  void put_off(const std::vector<Entry>& entries);
  void add_meetings();
  Routine encode_ends();
  Routine encode_entries();
  void defer_writing(std::function<void(WritersByStep&)> write);
  void write_entries(const std::vector<Entry>& entries, WritersByStep& writers) const;
  std::int64_t step_at(Nanoseconds time) const;

  const Context& context_;
  const TracePlan plan_;
  Deliver deliver_;
  Layout layout_;
  std::vector<Entry> filling_;
  Spool spool_;
  std::vector<Spool::Extent> waiting_;  // of entries
  std::uint64_t unsupported_events_ = 0;
};

}  // namespace tracemill::perfetto
