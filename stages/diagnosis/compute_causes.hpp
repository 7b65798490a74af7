// Causes that show as time spent computing.
#pragma once

#include "stages/diagnosis/cause.hpp"

namespace tracemill::diagnosis {

struct ComputeCauses {
  Cause slow_compute{CauseKind::slow_compute};
  Cause stage_imbalance{CauseKind::stage_imbalance};
  Cause stall{CauseKind::stall};  // kernels that take far longer in some steps only
};

/// Whether hosts ran ahead with no launches on record, so that the markers cut the devices' work in
/// the wrong places. It shows as a last step that holds the others' communication.
bool are_steps_blurred(const JobModel& job);

ComputeCauses find_compute_causes(const Observation& seen);

}  // namespace tracemill::diagnosis
