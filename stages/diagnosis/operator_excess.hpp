// Which operator types make up an excess of compute.
#pragma once

#include "proto/analysis.pb.h"
#include "stages/diagnosis/cause.hpp"

namespace tracemill::diagnosis {

/// The culprits' mean against a healthy rank, largest excess first. Empty without kernel tables.
std::vector<analysis::OperatorExcess> responsible_operators(const JobModel& job,
                                                            const Cause& cause);

/// Whether the culprits call the same operators on the same shapes as a healthy rank, and as often,
/// so that what differs is their speed and not their work.
bool does_the_same_work(const JobModel& job, const Cause& cause);

}  // namespace tracemill::diagnosis
