// A capture's steps: where each lies in time, and what the device and the host did in it.
#pragma once

#include <map>
#include <vector>

#include "proto/digest.pb.h"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/ascend/passes.hpp"
#include "tracemill/ascend/timeline.hpp"

namespace tracemill::digest {

/// What is known of a capture's steps. Any part may be empty.
struct StepEvidence {
  std::vector<StepWindow> windows;
  std::vector<StepTime> breakdowns;
  /// As torch_npu writes them, without the time for which a step awaited its first kernel.
  bool breakdowns_lack_first_wait = false;
  std::vector<InferredStep> inferred;
  /// For each step that kernels or operators say they belong to, the span of those.
  std::map<std::int64_t, Interval> stated_spans;

  Intervals computing;       // merged
  Intervals communicating;   // one for each operator
  Intervals fused;           // one for each kernel that waits for its group; in `computing` too
  Intervals host_fetches;    // merged
  Intervals device_fetches;  // merged, and not in `computing`
  Intervals launches;        // from each launch to the start of its kernel, by that start

  void state(std::int64_t step, Interval time);
};

/// Writes the digest's steps and activity.
void write_steps(const StepEvidence& evidence, Digest& digest);

Intervals windows_of(const Digest& digest);

}  // namespace tracemill::digest
