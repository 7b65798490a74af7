// What the page shows, as JSON. page/model.js has its types.
//
// Every list has a budget in bytes and its most telling items first. At 1,024 ranks the budgets
// add up to less than 9.5 MB.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/analysis.pb.h"
#include "proto/digest.pb.h"
#include "stages/history/night_record.hpp"
#include "stages/report/model_writer.hpp"
#include "tracemill/capture.hpp"

namespace tracemill::report {

constexpr double ns_per_ms = 1e6;

struct Subject {
  const analysis::JobAnalysis& analysis;
  std::vector<const digest::Digest*> digests;  // by rising rank
  std::span<const CaptureOutcome> captures;
  std::span<const Problem> job_problems;
  std::map<int, std::string> traces;  // by finding
  std::optional<NightRecord> night;   // unset outside `nightly`
};

std::string model_of(const Subject& subject);

/// The keys `steps` and `ranks`, and the tables `operator_types` and `operator_shapes`.
void write_ranks(JsonWriter& json, Cuts& cuts, const Subject& subject);

/// Compute, transfer, waiting, idle, overlapped communication and data wait.
void write_breakdown(JsonWriter& json, const analysis::Breakdown& breakdown);

}  // namespace tracemill::report
