// Turns a priced cause into a finding's facts: who, how much, and against whom.
#pragma once

#include "proto/analysis.pb.h"
#include "stages/diagnosis/cause.hpp"
#include "stages/diagnosis/links.hpp"

namespace tracemill::diagnosis {

/// For each rank, whether one of `causes` accuses it.
std::vector<bool> accused_ranks(const JobModel& job, const Links& links,
                                std::span<const Cause> causes);

/// Fills in all but the message and the advice.
analysis::Finding gather_evidence(const Observation& seen, const Links& links, const Cause& cause,
                                  const std::vector<bool>& accused);

}  // namespace tracemill::diagnosis
