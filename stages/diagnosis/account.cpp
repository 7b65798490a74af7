// Says where every millisecond of the mean step goes.

#include <algorithm>
#include <map>
#include <string>

#include "stages/diagnosis/diagnosis.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"

namespace tracemill::diagnosis {
namespace {

/// Nanoseconds, or any measure in proportion to them, by kind.
using Shares = std::map<std::string, double>;

/// Waiting that no replay removes is as good as noise below this share of the step.
constexpr double least_unexplained_waiting = 0.02;
/// One stretch of idle time is a pause from this share of the step.
constexpr double least_idle_pause = 0.01;

/// Scales the shares to add up to `ms`.
void add_part(const char* part, double ms, Shares shares, analysis::JobAnalysis& analysis) {
  std::erase_if(shares, [](const auto& entry) { return !(entry.second > 0); });
  if (shares.empty()) shares["other"] = 1;
  double total = 0;
  for (const auto& [kind, share] : shares) total += share;
  std::vector<std::pair<std::string, double>> entries(shares.begin(), shares.end());
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return -entry.second; });
  for (const auto& [kind, share] : entries) {
    if (ms * share == 0) continue;
    analysis::AccountEntry& entry = *analysis.add_account();
    entry.set_part(part);
    entry.set_kind(kind);
    entry.set_ms(ms * share / total);
  }
}

Shares compute_shares(const Observation& seen) {
  SymbolPool symbols;
  Shares shares;
  for (Index rank = 0; rank < seen.job.ranks.size(); ++rank) {
    const digest::Digest& digest = *seen.job.ranks[rank].digest;
    double fused = 0;
    for (const digest::OperatorType& type : digest.operator_types()) {
      if (!hccl::names_a_fused_operator(type.type())) continue;
      for (const Nanoseconds time : type.step_total_ns()) fused += time;
    }
    double waiting = 0;
    for (const StepSchedule& step : seen.schedule.ranks[rank].steps) waiting += step.fused_waiting;
    for (const digest::OperatorType& type : digest.operator_types()) {
      double time = 0;
      for (const Nanoseconds in_step : type.step_total_ns()) time += in_step;
      if (time > 0 && hccl::names_a_fused_operator(type.type())) time -= waiting * time / fused;
      const Symbol name = symbols.intern(type.type());
      const Kernel kernel{.name = name, .type = name, .core = symbols.intern(type.core())};
      shares[std::string(to_string(kind_of(kernel)))] += time;
    }
  }
  return shares;
}

Shares transfer_shares(const Observation& seen) {
  std::map<std::pair<Index, Index>, double> by_group_and_type;
  for (Index index = 0; index < seen.job.operations.size(); ++index) {
    const Operation& operation = seen.job.operations[index];
    by_group_and_type[{operation.group, operation.type}] += seen.schedule.exposed_transfer[index];
  }
  Shares shares;
  for (const auto& [key, time] : by_group_and_type) {
    const std::string& role = seen.census.groups[key.first].role;
    shares[role.empty() ? seen.job.types[key.second].name : role] += time;
  }
  return shares;
}

/// Those that a pipeline's schedule explains stay.
Scenario without_stalls(const Observation& seen, Scenario scenario) {
  for (Index index = 0; index < scenario.stalled.size(); ++index) {
    const Index group = seen.job.operations[index].group;
    const bool is_schedule = seen.layout.is_pipelined && seen.census.groups[group].may_lack_members;
    if (!is_schedule) scenario.stalled[index] = 0;
  }
  return scenario;
}

/// Replays the job with one more thing fixed each time, and books the waiting that goes with it.
Shares waiting_shares(const ObservedJob& job, std::span<const Cause> causes, std::size_t findings,
                      const ParallelFor& parallel_for, double observed) {
  const Observation& seen = *job.seen;
  WhatIf what_if(job.replay, causes);
  // A fix that another finding hides gains nothing yet, and that one's then gains for both.
  std::vector<Fixes> in_turn{what_if.as_observed()};
  for (std::size_t index = 0; index < findings; ++index) {
    in_turn.push_back(in_turn.back());
    in_turn.back()[index] = true;
  }
  const Fixes everything(causes.size(), true);
  in_turn.push_back(everything);
  const std::vector<Outcome> outcomes = what_if.outcomes_with(in_turn, parallel_for);

  double left = outcomes.front().waiting;
  Shares shares{{"unexplained", std::max(0.0, observed - left)}};
  const auto book = [&](const char* kind, const Outcome& outcome) {
    shares[kind] += std::max(0.0, left - outcome.waiting);
    left = std::min(left, outcome.waiting);
  };
  for (std::size_t index = 0; index < findings; ++index) {
    book(name_of(causes[index].kind), outcomes[index + 1]);
  }
  book("noise", outcomes.back());
  if (!seen.waits.stalled.empty()) {
    book("unexplained", job.replay(without_stalls(seen, what_if.scenario_with(everything))));
  }
  book(seen.layout.is_pipelined ? "pipeline_bubble" : "unexplained", {});
  if (shares["unexplained"] < least_unexplained_waiting * seen.job.step_time_ns) {
    shares["noise"] += std::exchange(shares["unexplained"], 0);
  }
  return shares;
}

Shares idle_shares(const JobModel& job) {
  Shares shares;
  for (const Rank& rank : job.ranks) {
    const std::vector<HostGapTotal> gaps = host_gaps_of(*rank.digest);
    for (const HostGapTotal& gap : gaps) {
      shares[gap.kind] += gap.ms * ns_per_ms * rank.digest->steps_size();
    }
    if (!gaps.empty()) continue;
    for (const digest::Step& step : rank.digest->steps()) {
      const Nanoseconds data = std::min(step.idle_in_fetch_ns(), step.idle_ns());
      Nanoseconds pause = std::min(step.longest_pause_ns(), step.idle_ns() - data);
      if (pause < least_idle_pause * job.step_time_ns || 2 * pause < step.idle_ns() - data)
        pause = 0;
      shares["data"] += data;
      shares["pause"] += pause;
      shares[rank.digest->has_launches() ? "launch" : "other"] += step.idle_ns() - data - pause;
    }
  }
  return shares;
}

}  // namespace

void write_account(const ObservedJob& job, std::span<const Cause> causes, std::size_t findings,
                   const ParallelFor& parallel_for, analysis::JobAnalysis& analysis) {
  const analysis::Breakdown& parts = analysis.breakdown();
  add_part("compute", parts.compute_ms(), compute_shares(*job.seen), analysis);
  add_part("transfer", parts.transfer_ms(), transfer_shares(*job.seen), analysis);
  add_part("waiting", parts.waiting_ms(),
           waiting_shares(job, causes, findings, parallel_for, parts.waiting_ms() * ns_per_ms),
           analysis);
  add_part("idle", parts.idle_ms(), idle_shares(job.seen->job), analysis);
}

}  // namespace tracemill::diagnosis
