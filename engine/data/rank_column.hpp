#pragma once

#include "tracemill/value.hpp"

namespace tracemill {

/// The columns as a job-scope stage sees them: led by `rank`, unless they have one already.
Columns with_rank_column(Columns columns);

}  // namespace tracemill
