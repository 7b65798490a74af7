#pragma once

#include <algorithm>
#include <string>

#include "tracemill/context.hpp"

namespace tracemill::cluster {

inline std::string output_path(const char* name) {
  return std::string("cluster_analysis_output/") + name;
}

/// The cluster files are written for two or more ranks.
inline bool is_cluster(const Context& context) {
  return std::ranges::count(context.job().captures(), true, &CaptureOutcome::in_job) > 1;
}

}  // namespace tracemill::cluster
