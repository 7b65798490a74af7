#pragma once

#include "proto/analysis.pb.h"
#include "stages/diagnosis/cause.hpp"
#include "stages/diagnosis/links.hpp"

namespace tracemill::diagnosis {

/// Gives a finding that has its facts a plain sentence, and says what to try.
void put_into_words(const JobModel& job, const Links& links, const Cause& cause,
                    analysis::Finding& finding);

}  // namespace tracemill::diagnosis
