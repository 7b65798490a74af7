// MindData's files. Each function throws InputError if its file cannot be trusted.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "tracemill/ascend/minddata.hpp"
#include "tracemill/context.hpp"

namespace tracemill::minddata {

/// The operators of pipeline_profiling_<rank>.json, by rising id.
std::vector<DataOperator> parse_pipeline(const Context& context, const InputFile& file);

/// The mean CPU use in minddata_cpu_utilization_<rank>.json, by operator id.
std::map<std::int64_t, double> parse_cpu_use(const Context& context, const InputFile& file);

/// Means from the second batch on, since the first includes the pipeline's start.
struct BatchTimes {
  std::optional<double> pipeline_ms;
  std::optional<double> push_ms;
  std::optional<double> batch_ms;
};

/// Reports what it skips. Empty if the file has no whole line.
std::optional<BatchTimes> read_batch_times(const Context& context, const InputFile& file);

}  // namespace tracemill::minddata
