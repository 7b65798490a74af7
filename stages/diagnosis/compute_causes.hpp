// Causes that show as time spent computing.
#pragma once

#include "stages/diagnosis/cause.hpp"

namespace tracemill::diagnosis {

struct ComputeCauses {
  Cause slow_compute{CauseKind::slow_compute};
  Cause stage_imbalance{CauseKind::stage_imbalance};
  Cause stall{CauseKind::stall};  // kernels that take far longer in some steps only
};

ComputeCauses find_compute_causes(const Observation& seen);

}  // namespace tracemill::diagnosis
