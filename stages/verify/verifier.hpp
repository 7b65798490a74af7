// The stage behind `tracemill verify`. It needs captures whose export and raw data both have roles,
// which no other command finds, so it is not among the built-in stages.
#pragma once

#include <string_view>

#include "tracemill/stage.hpp"

namespace tracemill::verify {

/// In the capture's folder: a line for each part, and below it what differs. There is no such file
/// if nothing could be compared.
constexpr std::string_view result_file = "verification.txt";

constexpr ProblemKind differs{"raw_differs_from_export", Severity::damage};
constexpr ProblemKind not_compared{"raw_not_compared", Severity::note};

/// Wires the stage, after the readers of `base`.
std::string_view pipeline_text();

void register_verifier(Registry& registry);

}  // namespace tracemill::verify
