// Charges the device's idle time to what the host was doing. docs/host-gaps.md has the method.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/host/activity.hpp"
#include "tracemill/ascend/idle.hpp"
#include "tracemill/ascend/intervals.hpp"

namespace tracemill::host {

/// Something that a host thread did.
struct Work {
  Interval time;
  Symbol name;
  std::int64_t thread = 0;
  Activity activity = Activity::none;
};

/// The handing of a task to the device.
struct Handover {
  Nanoseconds task_start = 0;
  Nanoseconds time = 0;
  std::int64_t thread = 0;
};

/// A stretch in which the device idled.
struct Gap {
  Interval time;
  std::optional<Handover> next;  // of the task that ended it, if that is on record

  /// Whether the host's doings cannot matter, since that task was queued all along.
  bool is_queued() const;
};

/// By thread, the calls in which tasks were handed over, in order.
using LaunchCalls = absl::flat_hash_map<std::int64_t, Intervals>;

/// Gives each of the idle stretches its next handover, which lasts as long as its call. `idle` and
/// `handovers` are in order of the device's time.
std::vector<Gap> gaps_between(const Intervals& idle, const std::vector<Handover>& handovers,
                              const LaunchCalls& calls);

class Charger {
 public:
  /// `work` is by start. `sees_framework` says whether operators were recorded, or only CANN.
  Charger(std::vector<Work> work, bool sees_framework, SymbolPool& symbols);

  /// Appends stretches that cover the gap exactly. Gaps must come in order.
  void charge(const Gap& gap, std::vector<IdleStretch>& stretches);

 private:
  /// A part of a gap with one explanation, or none.
  struct Piece {
    Interval time;
    Activity activity = Activity::none;
    Symbol name;
  };

  void advance_to(Nanoseconds time);
  const Work* most_telling(const Gap& gap) const;
  Symbol name_with_caller(const Work& sync);
  void cut_into_pieces(const Gap& gap, Nanoseconds end);
  void join_short_pieces_to_next();
  void charge_refill_to(const Work& sync, Nanoseconds waited);
  IdleStretch stretch_of(const Piece& piece);

  std::vector<Work> work_;
  bool sees_framework_;
  Interner intern_;
  std::size_t next_ = 0;
  std::vector<const Work*> under_way_;
  std::vector<Piece> pieces_;
  absl::flat_hash_map<std::pair<Symbol, Symbol>, Symbol> sync_names_;
};

}  // namespace tracemill::host
