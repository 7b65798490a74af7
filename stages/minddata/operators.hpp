// What the MindData stages share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/ascend/minddata.hpp"

namespace tracemill::minddata {

/// In operators that are sorted by id. Null if there is none, as after a filter.
template <class Operators>
auto* find_operator(Operators& operators, std::int64_t id) {
  const auto found = std::lower_bound(operators.begin(), operators.end(), id,
                                      [](const auto& one, std::int64_t b) { return one.id < b; });
  return found != operators.end() && found->id == id ? &*found : nullptr;
}

/// Empty without samples.
std::optional<double> average_queue_size(const DataOperator& data_operator);

/// "[1, 2]"
std::string as_list(std::span<const std::int64_t> numbers);

/// ASCEND_PROFILER_OUTPUT/minddata_pipeline_<kind>_<rank>.<extension>
std::string result_path(std::string_view kind, int rank, std::string_view extension);

/// The first operator with queue samples that is found by following first children, or null.
const DataOperatorSummary* input_of(const DataOperatorSummary& consumer,
                                    std::span<const DataOperatorSummary> operators);

/// Fills in the advice of operators whose figures are complete.
void advise(std::span<DataOperatorSummary> operators);

}  // namespace tracemill::minddata
