// The parts of a JobAnalysis that describe the job without blaming anyone.
#pragma once

#include "proto/analysis.pb.h"
#include "stages/diagnosis/links.hpp"
#include "stages/diagnosis/observation.hpp"

namespace tracemill::diagnosis {

/// The step time, the layout, and each rank with its clock and its breakdowns.
void write_ranks(const Observation& seen, analysis::JobAnalysis& analysis);
/// The collectives by group and type, and each one's last arrival.
void write_collectives(const Observation& seen, analysis::JobAnalysis& analysis);
void write_links(const JobModel& job, const Links& links, analysis::JobAnalysis& analysis);

}  // namespace tracemill::diagnosis
