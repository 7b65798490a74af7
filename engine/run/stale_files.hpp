#pragma once

#include "engine/run/capture_phase.hpp"

namespace tracemill::engine {

/// Removes what earlier runs wrote and this one did not, among the stages and captures that it ran.
void remove_stale_files(OutputFolder& out, std::span<const Node> nodes,
                        std::span<const CaptureRun> captures, bool later_phases_ran);

}  // namespace tracemill::engine
