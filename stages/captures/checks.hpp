// What a capture has twice, and what it lacks.
#pragma once

#include "stages/captures/candidate.hpp"

namespace tracemill::captures {

/// Leaves a role only to the newest export of each table or timeline, and reports missing slices.
void choose_exports(Candidate& candidate);

/// Decides whether the capture can be read, and reports files that its settings promise in vain.
void check_contents(Candidate& candidate);

}  // namespace tracemill::captures
