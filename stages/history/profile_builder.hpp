// Condenses a job's diagnosis and digests into its profile.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "proto/analysis.pb.h"
#include "proto/digest.pb.h"
#include "stages/history/regression.hpp"
#include "tracemill/capture.hpp"

namespace tracemill::history {

/// `analysis` must outlive the builder. Digests need not.
class ProfileBuilder {
 public:
  ProfileBuilder(const analysis::JobAnalysis& analysis, std::span<const CaptureOutcome> outcomes);

  void add(const digest::Digest& digest);
  RunProfile build() const;

 private:
  struct OperatorSum {
    std::int64_t calls = 0;
    double total_ns = 0;
  };
  struct StepSum {
    std::map<int, const analysis::Breakdown*> ranks;
    int ranks_with_kernels = 0;
    std::map<std::string, OperatorSum> operators;
  };

  void drop_cut_ranks(StepSum& step) const;
  void add_kernels(const digest::Digest& digest, int step_index, StepSum& step);
  void write_steps(RunProfile& profile) const;
  void add_shapes(const digest::Digest& digest);
  void write_shapes(RunProfile& profile) const;
  void write_collectives(RunProfile& profile) const;
  void write_verdict(RunProfile& profile) const;
  void write_layout(RunProfile& profile) const;
  void write_findings(RunProfile& profile) const;

  const analysis::JobAnalysis* analysis_;
  RunProfile profile_;
  std::set<int> incomplete_ranks_;
  std::set<int> ranks_with_partial_kernels_;
  std::map<std::int64_t, StepSum> steps_;
  std::set<std::string> operator_names_;
  std::map<Item, OperatorSum> whole_captures_;       // by type, and by shape
  std::map<std::string, std::int64_t> last_linked_;  // by group, the highest member with a link
  bool has_markers_ = false;
  std::map<int, digest::Identity> identities_;
};

}  // namespace tracemill::history
