// The series of nights of one `--job`: its own, or one for each role under its INPUT. They share
// the output folder JOB/LABEL.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "stages/history/store.hpp"
#include "tracemill/context.hpp"

namespace tracemill::history {

/// JOB@ROLE, or JOB if nothing gives `running` a role.
std::string series_for(const Job& running, Store& store, const std::string& job,
                       const std::string& label);

/// The rows of all the job's series that have this label.
std::vector<RecordedNight> nights_labelled(Store& store, const std::string& job,
                                           const std::string& label);

/// Those that had results on the latest night that had any, other than `label`.
std::vector<std::string> expected_series(Store& store, const std::string& job,
                                         const std::string& label);

/// Removes what tracemill wrote for the job's nights from before its newest `keep` that have
/// results, and returns their labels. Their history stays. It touches only real folders at
/// JOB/LABEL that no run is writing now, and none that holds one of the paths in `spared`.
std::vector<std::string> prune(Store& store, const std::string& job, std::size_t keep,
                               std::span<const std::string> spared);

}  // namespace tracemill::history
