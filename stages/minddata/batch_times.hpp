// The device queue and dataset iterator files: five integers a line.
#pragma once

#include <optional>

#include "tracemill/context.hpp"

namespace tracemill::minddata {

/// Means from the second batch on, since the first includes the pipeline's start.
struct BatchTimes {
  std::optional<double> pipeline_ms;
  std::optional<double> push_ms;
  std::optional<double> batch_ms;
};

/// Reports what it skips. Empty if the file has no whole line.
std::optional<BatchTimes> read_batch_times(const Context& context, const InputFile& file);

}  // namespace tracemill::minddata
