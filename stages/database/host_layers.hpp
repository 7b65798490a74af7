// The host's side of a database's timeline: Python, Python GC, the user's ranges, and CANN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "stages/database/layer_events.hpp"
#include "stages/database/tables.hpp"

namespace tracemill::database {

/// Once it is made, its const members are thread-safe.
class HostLayers {
 public:
  HostLayers(Tables& tables, SymbolPool& symbols, Introductions& introductions);

  /// Whether the call of this connection records or awaits an event on a stream.
  bool is_event_call(std::int64_t connection) const { return event_calls_.contains(connection); }
  /// The framework's operator that launched the tasks of this connection.
  std::optional<Event> launch_of(std::int64_t connection) const;
  /// The ids of its own flows are below this.
  std::uint64_t flow_count() const { return flows_.size(); }

  // Call these before `write`.

  /// Makes the call of this connection start a flow to the device.
  void add_copy(std::int64_t connection) { copies_.insert(connection); }
  /// Other launches went to another device, and start no flow.
  void keep_launches(const absl::flat_hash_set<std::int64_t>& connections);

  /// How many calls and flows it has.
  std::size_t size() const { return calls_.size() + flows_.size(); }
  void write(std::size_t index, LayerEvents& events) const;

 private:
  enum class Kind : std::uint8_t {
    cann,
    cann_launch,
    range,
    collection,
    operation,
    frame,
    enqueue,
    dequeue,
    mark,
  };

  struct Call {
    Interval time;
    Symbol name;
    std::int64_t thread = 0;  // globalTid
    /// Of a CANN call, its connection; of an operator, its index in `details_`. Else negative.
    std::int64_t link = -1;
    Kind kind = Kind::cann;
  };

  struct Details {
    std::optional<std::int64_t> sequence;
    Symbol input_types;
    Symbol input_shapes;
  };

  struct Flow {
    std::size_t from = 0;
    std::size_t to = 0;
  };

  /// A connection of one of the framework's calls.
  struct Tie {
    bool is_queued = false;
    std::int64_t connection = 0;
    Nanoseconds start = 0;
    std::size_t call = 0;

    auto operator<=>(const Tie&) const = default;
  };

  void read_cann(Tables& tables, SymbolPool& symbols);
  void read_python(Tables& tables);
  void read_others(Tables& tables, SymbolPool& symbols);
  void join(std::vector<Tie> ties);
  static tasks::ExportLayer layer_of(const Call& call);
  Event slice_of(const Call& call) const;

  std::deque<Call> calls_;
  std::deque<Details> details_;
  std::vector<Flow> flows_;
  absl::flat_hash_map<Kind, Symbol> categories_;
  absl::flat_hash_map<std::int64_t, std::size_t> launches_;  // calls, by connection
  absl::flat_hash_set<std::int64_t> event_calls_;
  absl::flat_hash_set<std::int64_t> copies_;
};

}  // namespace tracemill::database
