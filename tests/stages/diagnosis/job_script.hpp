// Builds digests from a few lines that say what each rank does. Times are milliseconds.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "proto/analysis.pb.h"
#include "proto/digest.pb.h"
#include "stages/diagnosis/observation/census.hpp"
#include "tracemill/ascend/analysis.hpp"

namespace tracemill::test {

class JobScript {
 public:
  explicit JobScript(int ranks, int ranks_per_host = 8);

  void compute(int rank, double ms, const std::string& type = "MatMul");
  void idle(int rank, double ms);
  /// Alternates equal kernels with equal gaps.
  void compute_with_gaps(int rank, double compute_ms, double idle_ms);
  /// The device idles for `exposed_ms` of it.
  void fetch(int rank, double ms, double exposed_ms);

  /// The members start where they are, and end together `transfer_ms` after the last has started.
  /// A member computes for its first `overlap_ms`, which must be no longer than the transfer.
  void meet(const std::vector<int>& members, const std::string& group, double transfer_ms,
            const std::string& type = "allreduce", double overlap_ms = 0);
  /// Like `meet`, in a kernel that names no group and counts as compute.
  void meet_in_kernel(const std::vector<int>& members, double ms, const std::string& type);
  /// A kernel whose input has this many rows.
  void compute_rows(int rank, int rows, double ms);
  void send(int from, int to, const std::string& group, double transfer_ms);
  /// Reports the traffic of all the group's all-reduces so far. Ends are numbers within the group.
  void link(int rank, const std::string& group, int source, int target, double megabytes,
            double transit_ms, const std::string& transport = "HCCS");
  void end_step();

  /// Each step is `work` on every rank, then an all-reduce of 2 ms over them all.
  void data_parallel(int steps, const std::function<void(int rank, int step)>& work);

  void shift_clock(int rank, double ms);
  /// Makes its clock gain this much from the start of the job on.
  void drift_clock(int rank, double ppm);
  /// Makes one step, 0, of all its steps.
  void remove_markers(int rank);
  /// Records every operator as having moved data for this long.
  void record_transits(double ms);
  digest::Digest& digest(int rank) { return ranks_[rank].digest; }

  diagnosis::Declarations declared;

  /// One that can be replayed. The script must outlive it.
  AnalysisRecord record(const std::set<int>& missing = {},
                        const std::set<int>& incomplete = {}) const;
  analysis::JobAnalysis diagnose(const std::set<int>& missing = {},
                                 const std::set<int>& incomplete = {}) const;

 private:
  struct Rank {
    digest::Digest digest;
    digest::Step step;
    std::int64_t now = 0;
    std::int64_t last_cut = 0;
    std::int64_t last_start = 0;
    std::int64_t last_kernel_end = 0;
    std::int64_t piece_compute = 0;
    std::map<std::string, int> sequences;
  };

  static void cut(Rank& rank);
  void communicate(int rank, const std::string& group, const std::string& type, std::int64_t end,
                   double overlap_ms);

  std::vector<Rank> ranks_;
};

/// "slow_compute 1,2 3.00" for each finding: its kind, ranks and cost, separated by "; ".
std::string findings_of(const analysis::JobAnalysis& analysis);
/// The milliseconds of that entry of the account, or 0.
double booked(const analysis::JobAnalysis& analysis, const std::string& part,
              const std::string& kind);
/// The message of that limit, or "".
std::string limit_of(const analysis::JobAnalysis& analysis, const std::string& code);

}  // namespace tracemill::test
