// The files at the top of a store, which show its latest state. Each appears whole, by rename.
#pragma once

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

/// On standard error.
void tell_refusals(const std::vector<std::string>& paths);

/// Writes index.html, unless it is someone else's.
void publish_index(Store& store);

}  // namespace tracemill::history
