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
#include "tracemill/jobs.hpp"

namespace tracemill::report {

constexpr double ns_per_ms = 1e6;

struct Subject {
  const analysis::JobAnalysis& analysis;
  std::vector<const digest::Digest*> digests;  // by rising rank
  std::span<const CaptureOutcome> captures;
  std::span<const Problem> job_problems;
  std::map<int, std::string> traces;  // by finding
  std::optional<NightRecord> night;   // unset outside `nightly`
  std::span<const JobInfo> jobs;      // of the run
  std::string job;                    // the name of this one
};

/// Null if the rank has none.
const digest::Digest* digest_of(const Subject& subject, int rank);
const analysis::Rank* analysis_of(const Subject& subject, int rank);

std::string model_of(const Subject& subject);

/// What the first screen tells, and the findings, opportunities and efficiency behind it.
void write_verdict(JsonWriter& json, Cuts& cuts, const Subject& subject);

/// The key `slowest_calls`.
void write_slowest_calls(JsonWriter& json, const Subject& subject);

/// The key `timeline`: the finding's worst step on its worst rank and on a healthy one. Writes
/// nothing unless the worst rank's digest says when its kernels ran.
void write_timeline(JsonWriter& json, const Subject& subject, const analysis::Finding& finding);

/// The keys `steps` and `ranks`, and the tables `operator_types` and `operator_shapes`.
void write_ranks(JsonWriter& json, Cuts& cuts, const Subject& subject);

/// Compute, transfer, waiting, idle, overlapped communication and data wait.
void write_breakdown(JsonWriter& json, const analysis::Breakdown& breakdown);

}  // namespace tracemill::report
