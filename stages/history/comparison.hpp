// Judges a run against those before it. docs/nightly.md has the method.
#pragma once

#include <span>
#include <string>

#include "stages/history/regression.hpp"

namespace tracemill::history {

constexpr double default_threshold_pct = 2;

struct Judgement {
  Night night;  // with its verdict, and with the ranks that only other nights show to be missing
  Regression regression;
};

/// `earlier` is oldest first, and each of them has been judged.
Judgement judge(std::span<const Night> earlier, Night tonight, double threshold_pct);

/// Any two runs, which have figures if both have a time. The judgement is that of `after`, and is
/// partial if either is.
Judgement compare_runs(Night before, Night after, double threshold_pct);

// What can be compared with what.

/// Why their step times say nothing about each other; empty if they do. Ranks that are incomplete
/// in either run are no evidence of a difference.
std::string obstacle(const RunProfile& before, const RunProfile& after);

/// False if a step of one is another piece of work altogether, so that no figure can be given.
bool have_like_steps(const RunProfile& before, const RunProfile& after);

/// As one step.
RunProfile whole_capture(RunProfile profile);

/// Marks as missing the ranks that `other` has and `run` lacks, unless `run` is of a job with
/// another size. With `on_evidence_only`, the run's own data must show that it has more ranks.
void add_lost_ranks(RunProfile& run, const Night& other, bool on_evidence_only);

}  // namespace tracemill::history
