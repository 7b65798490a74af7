// Decides on which track each of a rank's slices goes, and which slices its flows join.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/perfetto/packets.hpp"
#include "stages/perfetto/records.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/context.hpp"

namespace tracemill::perfetto {

/// Holds about 30 bytes for each slice and flow event, which may come in any order.
class Layout {
 public:
  /// Numbers the slices and instants in the order of their coming.
  using SliceId = std::uint32_t;

  struct Slice {
    Nanoseconds start;
    Nanoseconds end;
    SliceId id;
  };
  struct Thread {
    std::int64_t pid = 0;
    std::int64_t tid = 0;
    std::vector<Slice> slices;
  };
  struct Collective {
    SliceId slice;
    std::int64_t pid;
    std::int64_t tid;
  };

  Layout(const Context& context, const TracePlan& plan) : context_(context), plan_(plan) {}

  void add_metadata(const Event& event);
  SliceId add_slice(const Event& event);
  /// Returns the number of its process.
  std::uint32_t add_counter(const Event& event);
  void add_flow_event(const Event& event);

  /// For each of the plan's meetings, its slice in the communication layer.
  std::vector<std::optional<Collective>> find_meetings();
  void attach_flow(SliceId slice, std::uint64_t flow) { flows_.push_back({flow, slice}); }

  /// Ends the adding. What follows may then be called, from any thread.
  void settle();

  /// Empty if there is nothing to show.
  const std::vector<Track>& tracks() const { return tracks_; }
  const std::vector<Thread>& threads() const { return threads_; }
  /// A uuid, or 0 in a layer that is left out.
  std::uint64_t track_of_slice(SliceId slice) const { return uuid_of(slice_tracks_[slice]); }
  /// The uuid of the process that holds the counters.
  std::uint64_t counters_track() const { return uuid_of(counters_track_); }
  /// What the names of a layer's tracks start with; empty if it is left out.
  const std::string& prefix_of(std::uint32_t process) const { return processes_[process].prefix; }
  /// Slices that start together must be written outermost first. That is so if they are written
  /// round by round, and within a round in the order of their coming.
  int round_of(SliceId slice) const { return rounds_[slice]; }
  void get_flows(SliceId slice, std::vector<std::uint64_t>& flows) const;
  /// Flow events that lack a partner or a slice.
  std::size_t loose_flow_events() const { return loose_flow_events_; }

 private:
  struct Process {
    std::int64_t pid = 0;
    bool has_counters = false;
    std::vector<std::uint32_t> threads;
    std::string prefix;
  };
  struct FlowEvent {
    Nanoseconds time;
    std::uint64_t id;
    std::uint32_t place;  // its thread, until it is bound to a slice
    std::uint32_t category : 30;
    std::uint32_t is_start : 1;
    std::uint32_t is_end : 1;
  };
  struct FlowEnd {
    std::uint64_t flow;
    SliceId slice;
  };
  using ThreadKey = std::pair<std::int64_t, std::int64_t>;

  std::uint32_t process_number(std::int64_t pid);
  std::uint32_t thread_number(const Event& event);
  std::string name_of(const Process& process) const;
  std::vector<Process*> shown_processes();
  void sort_slices();
  std::uint32_t add_track(Track track);
  std::uint64_t uuid_of(std::uint32_t track) const;
  void add_threads(Process& process);
  void place_slices(const Thread& thread, Track main);
  void bind_flow_events();
  void join_flow(std::span<const FlowEvent> events);

  const Context& context_;
  const TracePlan& plan_;

  Layers layers_;
  std::map<std::int64_t, std::int64_t> process_order_;
  std::map<ThreadKey, std::int64_t> thread_order_;
  absl::flat_hash_map<std::int64_t, std::uint32_t> process_numbers_;
  absl::flat_hash_map<ThreadKey, std::uint32_t> thread_numbers_;
  absl::flat_hash_map<Symbol, std::uint32_t, std::hash<Symbol>> flow_categories_;
  std::vector<Process> processes_;
  std::vector<Thread> threads_;
  std::vector<FlowEvent> flow_events_;
  SliceId slice_count_ = 0;

  std::vector<Track> tracks_;
  std::uint32_t counters_track_ = 0;
  int thread_count_ = 0;
  std::vector<std::uint32_t> slice_tracks_;  // numbered from 1
  std::vector<std::uint8_t> rounds_;
  std::vector<FlowEnd> flows_;  // by slice
  std::uint32_t flow_count_ = 0;
  std::size_t loose_flow_events_ = 0;
};

/// Keeps the ids of one rank's tracks and flows apart from those of other ranks and of meetings.
inline std::uint64_t id_in_rank(int rank, std::uint32_t number) {
  return (static_cast<std::uint64_t>(rank) + 1) << std::numeric_limits<std::uint32_t>::digits |
         number;
}

}  // namespace tracemill::perfetto
