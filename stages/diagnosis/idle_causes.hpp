// Causes that leave a device with nothing to run. Time spent waiting in a collective is not idle
// time, which is why a victim is never accused.
#pragma once

#include "stages/diagnosis/cause.hpp"

namespace tracemill::diagnosis {

struct IdleCauses {
  Cause data_wait{CauseKind::data_wait};
  Cause host_bound{CauseKind::host_bound};
  Cause stall{CauseKind::stall};

  Cause job_data_wait{CauseKind::data_wait, true};
  Cause job_host_bound{CauseKind::host_bound, true};
  Cause job_stall{CauseKind::stall, true};
};

/// Slow kernels hide a host's gaps, so the ranks of `slow_compute` set no standard for idle time.
IdleCauses find_idle_causes(const Observation& seen, const Cause& slow_compute);

}  // namespace tracemill::diagnosis
