// The stages that carry a wire from one phase into a later one. Each pair is an ordinary sink and
// an ordinary reader, so the graph needs no special case for them.
#pragma once

#include "engine/run/job_state.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::engine {

// From captures to the job: through a file for each capture, on fresh runs too, so that resumed
// and sharded runs take the very same path.

StageType store_type(const std::string& producer);
/// Emits the captures' batches in rank order. `type` is null for tables.
StageType replay_type(const std::string& producer, const RecordType* type, const JobState& job);

// From the job to a revisit, or to the job again: through memory.

struct HeldRows {
  std::vector<Rows> batches;
  bool complete = false;

  bool has_any_for(const Capture& capture) const;
};

StageType hold_type(HeldRows& held);
StageType recall_type(const HeldRows& held);

}  // namespace tracemill::engine
