#pragma once

#include <span>
#include <string>
#include <vector>

#include "stages/history/store.hpp"

namespace tracemill::history {

/// Removes the output folders of the job's nights from before its newest `keep` that have results,
/// and returns their labels. Their history stays. It touches only real folders at JOB/LABEL that a
/// run has written and is not writing now, and none that holds one of the paths in `spared`.
std::vector<std::string> prune(Store& store, std::string_view job, std::size_t keep,
                               std::span<const std::string> spared);

}  // namespace tracemill::history
