// MindData's two JSON files. Each function throws InputError if its file cannot be trusted.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tracemill/ascend/minddata.hpp"

namespace tracemill {
class JsonDocument;
}

namespace tracemill::minddata {

/// The operators of pipeline_profiling_<rank>.json, by rising id.
std::vector<DataOperator> parse_pipeline(const JsonDocument& document, const std::string& file);

/// The mean CPU use in minddata_cpu_utilization_<rank>.json, by operator id.
std::map<std::int64_t, double> parse_cpu_use(const JsonDocument& document, const std::string& file);

}  // namespace tracemill::minddata
