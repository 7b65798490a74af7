// The answer to "is it slower than before, by how much, where, and since when?".
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stages/history/run_profile.hpp"

namespace tracemill::history {

/// Where a step goes, or where a change in it went.
struct Parts {
  double compute_ms = 0;
  double communication_ms = 0;
  double waiting_ms = 0;
  double idle_ms = 0;

  double total_ms() const { return compute_ms + communication_ms + waiting_ms + idle_ms; }

  void add(const Parts& other, double weight) {
    compute_ms += other.compute_ms * weight;
    communication_ms += other.communication_ms * weight;
    waiting_ms += other.waiting_ms * weight;
    idle_ms += other.idle_ms * weight;
  }
};

/// Something that takes time in a step.
struct Item {
  std::string name;        // an operator's or a collective's type, or what the host was doing
  std::string detail;      // the input shapes, the group's role or size, or the gap's kind
  std::string data_types;  // of a shape's inputs

  auto operator<=>(const Item&) const = default;
};

/// In one step, on one rank.
struct ItemCost {
  double calls = 0;
  double ms = 0;

  double call_ms() const { return calls > 0 ? ms / calls : 0; }
};

/// What one item adds to a step. Added calls are priced at the old time for a call, and the rest of
/// the change is in that time.
struct Cause {
  Item item;
  ItemCost before;
  ItemCost after;

  double change_ms() const { return after.ms - before.ms; }
  double new_operator_ms() const { return before.calls > 0 ? 0 : change_ms(); }
  double more_calls_ms() const { return (after.calls - before.calls) * before.call_ms(); }
  double slower_calls_ms() const { return change_ms() - more_calls_ms() - new_operator_ms(); }
};

/// Largest first, whichever the sign.
using Causes = std::vector<Cause>;

struct Change {
  std::vector<std::string> baseline_labels;  // oldest first
  Parts baseline;
  Parts parts;  // the differences
  double noise_pct = 0;
  Causes causes;  // by operator type
  Causes shapes;
  Causes collectives;
  Causes host_gaps;

  double baseline_ms() const { return baseline.total_ms(); }
  double ms() const { return parts.total_ms(); }
  double pct() const { return 100 * ms() / baseline_ms(); }
};

/// A slowdown that the job has not recovered from, against the nights before it.
struct Standing {
  std::string since;
  Change change;
};

struct MfuChange {
  double baseline_pct = 0;
  double pct = 0;
};

struct MemoryChange {
  std::int64_t baseline_bytes = 0;
  std::int64_t bytes = 0;
  double pct = 0;
  bool grew = false;
};

/// A rise made of nightly changes that are each too small to notice.
struct Creep {
  std::string since;
  std::size_t nights = 0;
  double pct = 0;
};

/// A host or link that findings point at on several nights.
struct Recurrence {
  bool is_link = false;
  std::string name;
  std::vector<std::string> findings;  // their kinds
  std::vector<std::string> labels;    // oldest first
};

struct Regression {
  Verdict verdict = Verdict::baseline;
  std::string reason;   // why it is not comparable
  std::string repeats;  // the earlier night that had these very captures
  bool failed = false;
  double threshold_pct = 0;

  std::optional<double> step_time_ms;  // unset without steps
  std::string steps_from;
  std::optional<Change> change;           // unset unless there was something to compare with
  std::string since;                      // the first night that showed it, if slower or faster
  std::vector<std::string> new_findings;  // the sentences of those that the baseline lacks
  std::vector<int> incomplete_ranks;
  std::optional<MemoryChange> memory;
  std::optional<MfuChange> mfu;

  // Of the job, so a night without results repeats those of the last one that had some.
  std::optional<std::int64_t> captured_ns;
  std::optional<Standing> standing;
  std::optional<Creep> creep;
  std::vector<Recurrence> recurring;  // most frequent first

  std::vector<std::string> notes;

  bool has_moved() const { return verdict == Verdict::slower || verdict == Verdict::faster; }
  /// Whether `change` has a verdict behind it, and not just figures.
  bool was_judged() const { return has_moved() || verdict == Verdict::unchanged; }
};

/// The `regression` object of summary.json.
std::string to_json(const Regression& regression);

}  // namespace tracemill::history
