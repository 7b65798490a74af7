#pragma once

#include "proto/analysis.pb.h"
#include "stages/diagnosis/links.hpp"
#include "stages/diagnosis/observation.hpp"

namespace tracemill::diagnosis {

/// Says what could not be judged, and why.
void write_limits(const Observation& seen, const Links& links, analysis::JobAnalysis& analysis);

}  // namespace tracemill::diagnosis
