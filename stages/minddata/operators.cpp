#include "stages/minddata/operators.hpp"

#include <numeric>

#include <fmt/core.h>

#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::minddata {

std::optional<double> average_queue_size(const DataOperator& data_operator) {
  const std::vector<std::int64_t>& samples = data_operator.queue_samples;
  if (samples.empty()) return std::nullopt;
  return std::accumulate(samples.begin(), samples.end(), 0.0) / samples.size();
}

std::string as_list(std::span<const std::int64_t> numbers) {
  std::string text = "[";
  for (const std::int64_t number : numbers) {
    if (text.size() > 1) text += ", ";
    append_integer(text, number);
  }
  return text + ']';
}

std::string result_path(std::string_view kind, int rank, std::string_view extension) {
  return fmt::format("{}/minddata_pipeline_{}_{}.{}", results_folder, kind, rank, extension);
}

}  // namespace tracemill::minddata
