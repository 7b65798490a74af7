// The files of a store besides history.db. Those at its top show its latest state, and each
// appears whole, by rename.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "stages/history/store.hpp"

namespace tracemill::history {

constexpr std::string_view foreign_page_message =
    "tracemill did not write this file; pass --force to replace it";

/// Writes index.html and, if the night is its job's current one, JOB.md and JOB.prom. Without
/// `force`, files that tracemill did not write stay, and their paths are returned.
std::vector<std::string> publish(Store& store, std::string_view job, const Judgement& judgement,
                                 bool force);

/// Writes index.html, unless it is someone else's.
void publish_index(Store& store);

/// Removes what tracemill wrote for the job's nights from before its newest `keep` that have
/// results, and returns their labels. Their history stays. It touches only real folders at
/// JOB/LABEL that no run is writing now, and none that holds one of the paths in `spared`.
std::vector<std::string> prune(Store& store, std::string_view job, std::size_t keep,
                               std::span<const std::string> spared);

}  // namespace tracemill::history
