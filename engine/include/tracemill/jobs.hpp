// What a job-scope stage can learn about its job, beyond the captures that it gets.
#pragma once

#include <span>

#include "tracemill/context.hpp"

namespace tracemill {

/// The job's ranks that --ranks left out, whether captured or only known to exist. Sorted.
std::span<const int> ranks_left_out(const Job& job);

}  // namespace tracemill
