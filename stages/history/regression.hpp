// The answer to "is it slower than before, by how much, where, and since when?".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill::history {

enum class Verdict { baseline, unchanged, slower, faster, not_comparable };

std::string_view to_string(Verdict verdict);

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

/// What one operator type adds to a step.
struct Cause {
  std::string name;
  double more_calls_ms = 0;
  double slower_calls_ms = 0;
  double new_operator_ms = 0;
  double baseline_call_ms = 0;
  double baseline_calls = 0;
  double calls = 0;

  double change_ms() const { return more_calls_ms + slower_calls_ms + new_operator_ms; }
};

struct Change {
  std::vector<std::string> baseline_labels;  // oldest first
  double baseline_ms = 0;
  double noise_pct = 0;
  Parts parts;
  std::vector<Cause> causes;    // largest first, whichever the sign
  double other_compute_ms = 0;  // with the causes, it adds up to parts.compute_ms

  double ms() const { return parts.total_ms(); }
  double pct() const { return 100 * ms() / baseline_ms; }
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
  std::string reason;  // why it is not comparable
  double threshold_pct = 0;
  std::optional<double> step_time_ms;  // unset without steps
  std::optional<Change> change;        // unset unless there was something to compare with
  std::string since;                   // the first night that showed it, if slower or faster
  std::optional<MemoryChange> memory;
  std::optional<Creep> creep;
  std::vector<Recurrence> recurring;  // most frequent first
  std::vector<std::string> notes;
};

/// The `regression` object of summary.json.
std::string to_json(const Regression& regression);

}  // namespace tracemill::history
