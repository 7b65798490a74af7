// Single communication operators, which the analysis only sums up.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "stages/report/model.hpp"
#include "tracemill/ascend/intervals.hpp"

namespace tracemill::report {

/// When each of the digest's communication operators ran, in its order.
std::vector<Interval> call_times(const digest::Digest& digest);

/// A rank, and the start of one of its operators.
using CallStart = std::pair<int, Nanoseconds>;

/// For each of `calls` that waited, the operator that it waited for.
std::map<CallStart, CallStart> awaited_calls(const analysis::JobAnalysis& analysis,
                                             std::vector<CallStart> calls);

}  // namespace tracemill::report
