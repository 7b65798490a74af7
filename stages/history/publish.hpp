// The files at the top of a store, which show its latest state. Each appears whole, by rename.
#pragma once

#include "stages/history/store.hpp"

namespace tracemill::history {

/// Writes index.html.
void publish_index(Store& store);

/// Writes index.html and, if the night is its job's latest, JOB.md and JOB.prom.
void publish(Store& store, std::string_view job, const Night& night, const Regression& regression);

}  // namespace tracemill::history
