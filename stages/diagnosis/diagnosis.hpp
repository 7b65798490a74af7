// From digests to a JobAnalysis: observe, find causes, price them by replay, and account for the
// whole step. docs/diagnosis.md has the method.
#pragma once

#include <memory>
#include <vector>

#include "proto/analysis.pb.h"
#include "stages/diagnosis/replay/what_if.hpp"
#include "tracemill/ascend/analysis.hpp"
#include "tracemill/ascend/digest.hpp"

namespace tracemill::diagnosis {

/// A job that is ready to be replayed.
struct ObservedJob {
  /// `inputs` are in rank order, and their digests must outlive it.
  ObservedJob(std::vector<RankInput> inputs, const Declarations& declared,
              std::uint64_t memory_budget);

  std::vector<std::pair<Index, digest::Digest>> recut;  // of ranks that borrowed their steps
  std::unique_ptr<const Observation> seen;
  Replayer replay;
  Outcome as_observed;  // of the replay with nothing changed
  std::vector<Batch<DigestRecord>> kept_alive;
};

/// Fills in all but the assessment.
void diagnose(const ObservedJob& job, analysis::JobAnalysis& analysis,
              const ParallelFor& parallel_for);

// The parts of that, each in the file of its name.

/// The step time, the coverage, the layout, the ranks, the collectives and the links.
void write_description(const Observation& seen, analysis::JobAnalysis& analysis);
/// `analysis` must have its description.
void write_host_gaps(const JobModel& job, analysis::JobAnalysis& analysis);
void write_pass_kinds(const JobModel& job, analysis::JobAnalysis& analysis);
/// Says what could not be judged, and why.
void write_not_judged(const ObservedJob& job, analysis::JobAnalysis& analysis);
/// Of `causes`, the first `findings` are reported. `analysis` must have its description.
void write_account(const ObservedJob& job, std::span<const Cause> causes, std::size_t findings,
                   const ParallelFor& parallel_for, analysis::JobAnalysis& analysis);

/// In its mean step. Empty if the capture has no host events.
std::vector<HostGapTotal> host_gaps_of(const digest::Digest& digest);
/// Over the steps of the ranks with these numbers, which are rising. Longest first.
std::vector<HostGapTotal> mean_host_gaps(const JobModel& job, std::span<const int> ranks);

/// For each rank, whether one of `causes` accuses it.
std::vector<bool> accused_ranks(const Observation& seen, std::span<const Cause> causes);
/// Fills in all but the message and the advice.
analysis::Finding gather_evidence(const Observation& seen, const Cause& cause,
                                  const std::vector<bool>& accused);
/// The types of kernel in which the culprits exceed healthy ranks, largest excess first.
std::vector<analysis::OperatorExcess> responsible_operators(const JobModel& job,
                                                            const Cause& cause);
/// Whether the first culprit runs the same kernels on the same shapes as a healthy rank.
bool does_the_same_work(const JobModel& job, const Cause& cause);
/// Sets the message and the advice.
void put_into_words(const Observation& seen, const Cause& cause, analysis::Finding& finding);

}  // namespace tracemill::diagnosis
