// An analysis as built-in stages see it: in its stored form, beside the public one.
#pragma once

#include <cstdint>
#include <span>

#include "proto/analysis.pb.h"
#include "tracemill/ascend/analysis.hpp"

namespace tracemill {

constexpr std::uint32_t analysis_format = 1;

analysis::Finding to_stored(const Finding& finding);
Finding from_stored(const analysis::Finding& stored);
analysis::Opportunity to_stored(const Opportunity& opportunity);
Opportunity from_stored(const analysis::Opportunity& stored);

/// The one place where a job's state is decided. `unlisted` are opportunities that would save too
/// little to be shown: what they cost is lost all the same.
analysis::Assessment assess(const analysis::JobAnalysis& analysis,
                            std::span<const Opportunity> unlisted = {});

}  // namespace tracemill
