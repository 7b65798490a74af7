// The diagnosis of a job, and what a stage can ask of it. Times are milliseconds of the mean step.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tracemill/ascend/finding.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

namespace analysis {
class JobAnalysis;
}
namespace diagnosis {
struct ObservedJob;
}

/// Look into it through an AnalysisView, which stays the same while the stored form grows.
struct AnalysisRecord {
  std::shared_ptr<const analysis::JobAnalysis> analysis;  // never null
  std::shared_ptr<const diagnosis::ObservedJob> job;      // null if it cannot be replayed

  static RecordType describe();
};

/// Where a step goes. The first four add up to its time.
struct StepParts {
  double compute_ms = 0;
  double transfer_ms = 0;  // that no compute hides
  double waiting_ms = 0;
  double idle_ms = 0;
  double overlapped_ms = 0;  // communication that compute hides
};

/// An entry of `account` in summary.json.
struct AccountEntry {
  std::string part;
  std::string kind;
  double ms = 0;
};

/// The device's idle time that is charged to one thing that the host did: a mean over the ranks.
struct HostGapTotal {
  std::string kind;  // as in the account: data, launch, sync, pause, other or unexplained
  std::string name;  // of the host operator, synchronisation or collection
  double ms = 0;
};

/// The operators of one type in one group, per step and member.
struct Collective {
  std::string type;
  std::size_t group = 0;   // numbers the job's groups
  std::string role;        // tp, dp, pp, ep, ...; empty if unknown
  std::vector<int> ranks;  // the members that were captured
  double calls = 0;
  double megabytes = 0;
  double waiting_ms = 0;
  double transfer_ms = 0;
  double exposed_ms = 0;  // the part of the transfer during which nothing computed
};

/// One rank's part in one collective, send or receive.
struct Call {
  int rank = 0;
  std::size_t group = 0;
  std::string_view type;
  std::int64_t bytes = 0;  // 0 if unknown
  double transfer_ms = 0;  // of this one call
  double exposed_ms = 0;
};

/// A change to the job, whose worth is asked for.
struct Change {
  /// By rank, how much less it computes or idles in a step. That is taken evenly from all of it.
  std::map<int, double> less_compute_ms;
  std::map<int, double> less_idle_ms;
  /// If set, gives the time that each call's transfer would take.
  std::function<double(const Call&)> transfer_ms;
};

class AnalysisView {
 public:
  explicit AnalysisView(AnalysisRecord record) : record_(std::move(record)) {}

  /// Empty if nothing has a step time.
  std::optional<double> step_time_ms() const;
  StepParts parts() const;
  /// Of each rank that has steps.
  std::map<int, StepParts> parts_by_rank() const;
  std::vector<AccountEntry> account() const;
  /// Of these ranks, which are rising. Longest first; empty if none of them has host events.
  std::vector<HostGapTotal> host_gaps(const std::vector<int>& ranks) const;
  /// For each rank that has host events, the idle time during which its next kernel was already
  /// queued. No change to the host removes that.
  std::map<int, double> queued_idle_ms() const;
  /// The ranks of each pipeline stage; one list without a pipeline.
  std::vector<std::vector<int>> stages() const;
  /// Costliest first.
  std::vector<Collective> collectives() const;
  /// Visits those within the steps, by rank and then by time. Fused kernels are not among them.
  void for_each_call(const std::function<void(const Call&)>& visit) const;
  /// Those that the entry of `not_judged` with this code names.
  std::vector<int> ranks_with_limit(std::string_view code) const;
  std::vector<Finding> findings() const;
  std::vector<Opportunity> opportunities() const;

  /// Replays the job with the change, so that speeding up what nobody waits for saves nothing. It
  /// takes one pass over the job's communication operators.
  double saving_ms(const Change& change) const;

 private:
  AnalysisRecord record_;
};

}  // namespace tracemill
