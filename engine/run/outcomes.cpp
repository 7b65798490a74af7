#include "engine/run/outcomes.hpp"

#include <fmt/core.h>

#include "tracemill/numbers.hpp"

namespace tracemill::engine {
namespace {

Problem damage(std::string code, std::string message) {
  return {.severity = Severity::damage, .code = std::move(code), .message = std::move(message)};
}

CaptureOutcome outcome_of(const CaptureRun& run) {
  const Capture& capture = run.found->capture;
  CaptureOutcome outcome{.rank = capture.rank, .capture = &capture};
  add_problems(outcome, run.found->problems);
  if (run.results) {
    add_problems(outcome, run.results->problems);
    outcome.epoch_ns = run.results->epoch_ns;
  }
  if (!run.results || run.results->nothing_read) outcome.status = CaptureStatus::failed;
  outcome.in_job = outcome.status != CaptureStatus::failed;
  return outcome;
}

}  // namespace

void add_problems(CaptureOutcome& outcome, std::span<const Problem> problems) {
  for (const Problem& problem : problems) {
    // Several stages may read one file, and a revisit reads it again.
    const auto is_same = [&](const Problem& known) {
      return known.message == problem.message && known.place.file == problem.place.file;
    };
    if (std::ranges::none_of(outcome.problems, is_same)) outcome.problems.push_back(problem);
  }
  std::ranges::stable_sort(outcome.problems, std::greater(), &Problem::severity);
  if (outcome.status == CaptureStatus::ok && has_damage(outcome.problems)) {
    outcome.status = CaptureStatus::degraded;
  }
}

std::vector<CaptureOutcome> outcomes_of(std::span<const CaptureRun> captures) {
  std::vector<CaptureOutcome> outcomes;
  outcomes.reserve(captures.size());
  for (const CaptureRun& run : captures) outcomes.push_back(outcome_of(run));
  return outcomes;
}

void add_missing_ranks(std::vector<CaptureOutcome>& outcomes, std::span<const int> ranks) {
  for (const int rank : ranks) {
    outcomes.push_back({.rank = rank,
                        .status = CaptureStatus::missing,
                        .problems = {damage("rank_missing", "no capture of this rank was found")}});
  }
  std::ranges::stable_sort(outcomes, {}, &CaptureOutcome::rank);
}

std::vector<Problem> mark_unfinished(std::span<const CaptureRun> captures, const ShardPlan& plan,
                                     std::span<CaptureOutcome> outcomes) {
  std::map<int, std::vector<int>> ranks_by_shard;
  for (const CaptureRun& run : captures) {
    if (run.results || !run.found->is_ready()) continue;
    const Capture& capture = run.found->capture;

    std::string message = "this capture arrived after the shards had started; run them again";
    if (const auto owner = plan.owner_of(capture)) {
      ranks_by_shard[*owner].push_back(capture.rank);
      message = fmt::format("shard {} did not finish this capture, or its files have changed since",
                            *owner);
    }
    CaptureOutcome& outcome = *std::ranges::find(outcomes, &capture, &CaptureOutcome::capture);
    outcome.status = CaptureStatus::missing;
    outcome.problems.push_back(damage("capture_unfinished", message));
  }

  std::vector<Problem> problems;
  problems.reserve(plan.disagreements.size() + ranks_by_shard.size());
  for (const std::string& disagreement : plan.disagreements) {
    problems.push_back(damage("shards_disagree",
                              disagreement + "; run all with the same options, then merge again"));
  }
  for (const auto& [shard, ranks] : ranks_by_shard) {
    problems.push_back(damage("shard_unfinished",
                              fmt::format("shard {0} of {1} did not finish ranks {2}; run it again "
                                          "with --shard {0}/{1}, then merge again",
                                          shard, plan.count, as_ranges(ranks))));
  }
  return problems;
}

RunStatus status_of(std::span<const CaptureOutcome> outcomes, std::span<const Problem> job_problems,
                    bool wrote_anything) {
  const auto count = [&](CaptureStatus status) -> std::size_t {
    return std::ranges::count(outcomes, status, &CaptureOutcome::status);
  };
  if (count(CaptureStatus::ok) == outcomes.size() && !has_damage(job_problems))
    return RunStatus::complete;
  const bool any_usable = count(CaptureStatus::ok) + count(CaptureStatus::degraded) > 0;
  return any_usable && wrote_anything ? RunStatus::partial : RunStatus::failed;
}

std::string_view to_string(RunStatus status) {
  if (status == RunStatus::complete) return "complete";
  return status == RunStatus::partial ? "partial" : "failed";
}

int RunReport::exit_status() const {
  if (interrupted_by != 0) return 128 + interrupted_by;
  if (status == RunStatus::failed) return 1;
  if (regression) return 4;
  return status == RunStatus::partial ? 3 : 0;
}

}  // namespace tracemill::engine
