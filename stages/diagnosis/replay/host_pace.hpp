// A slow host that stays slow sets a floor under a replay. Its lateness is partly absorbed while
// its device waits for others, and comes to light when they are made faster.
//
// Only accused hosts are held to their pace. A healthy one is often late only because it stopped
// to wait for its device, and would not be once that was faster.
#pragma once

#include "stages/diagnosis/causes/cause.hpp"
#include "stages/diagnosis/replay/replay.hpp"

namespace tracemill::diagnosis {

/// No operator starts before its launch, which comes as long into the host's step as it did, less
/// whatever pauses and launches go with the `cured`.
void hold_to_launches(const Observation& seen, Index rank, std::span<const Culprit* const> cured,
                      Scenario& scenario);

/// No step computes before its batch has been fetched.
void hold_to_fetches(const Observation& seen, Index rank, Scenario& scenario);

}  // namespace tracemill::diagnosis
