#pragma once

#include <span>

#include "tracemill/ascend/minddata.hpp"

namespace tracemill::minddata {

/// The first operator with queue samples that is found by following first children, or null.
const DataOperatorSummary* input_of(const DataOperatorSummary& consumer,
                                    std::span<const DataOperatorSummary> operators);

/// Fills in the advice of operators whose figures are complete.
void advise(std::span<DataOperatorSummary> operators);

}  // namespace tracemill::minddata
