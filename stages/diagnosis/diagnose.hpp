// The whole diagnosis as a function of the digests. docs/diagnosis.md has the method.
#pragma once

#include "proto/analysis.pb.h"
#include "stages/diagnosis/job_model.hpp"

namespace tracemill::diagnosis {

/// `inputs` are in rank order.
analysis::JobAnalysis diagnose(std::span<const RankInput> inputs);

}  // namespace tracemill::diagnosis
