#pragma once

#include <span>
#include <string>
#include <vector>

#include "stages/history/store.hpp"

namespace tracemill::history {

/// A self-contained page with each job's trend. A job is its nights, oldest first, and has at least
/// one. Those with a `folder` link to their report.
std::string index_page(std::span<const std::vector<RecordedNight>> jobs);

}  // namespace tracemill::history
