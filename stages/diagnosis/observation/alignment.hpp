// Pairs two ranks' operators in one group, without knowing how their clocks differ.
#pragma once

#include <span>
#include <vector>

#include "stages/diagnosis/observation/job_model.hpp"

namespace tracemill::diagnosis {

struct Alignment {
  /// For each of the member's operators, a position in the reference's list, or `none`.
  std::vector<Index> partners;
  /// Whether it pairs operators whose sequence numbers differ.
  bool shifted = false;
  /// The share of the pairs whose ends keep a steady distance, as those of true partners do.
  double steady_share = 0;
};

/// Both lists hold indexes of the job's operations, by start. Equal sequence numbers are believed
/// unless types, steps and ends agree clearly better when the lists are slid along each other.
Alignment align(const JobModel& job, std::span<const Index> reference,
                std::span<const Index> member);

}  // namespace tracemill::diagnosis
