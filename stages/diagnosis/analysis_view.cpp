#include <algorithm>
#include <stdexcept>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/diagnosis.hpp"

namespace tracemill {
namespace {

using diagnosis::Index;
using diagnosis::ns_per_ms;
using diagnosis::Observation;

StepParts parts_of(const analysis::Breakdown& parts) {
  return {parts.compute_ms(), parts.transfer_ms(), parts.waiting_ms(), parts.idle_ms(),
          parts.overlapped_ms()};
}

/// Calls `visit(operation, call)`.
template <class Visit>
void visit_calls(const Observation& seen, Visit visit) {
  for (Index index = 0; index < seen.job.operations.size(); ++index) {
    const diagnosis::Operation& operation = seen.job.operations[index];
    if (!seen.job.is_in_step(operation) || seen.job.is_fused(index)) continue;
    visit(index, Call{.rank = seen.job.ranks[operation.rank].number,
                      .group = operation.group,
                      .type = seen.job.types[operation.type].name,
                      .bytes = seen.job.bytes_of(index),
                      .transfer_ms = seen.transfer_of(index) / ns_per_ms,
                      .exposed_ms = seen.schedule.exposed_transfer[index] / ns_per_ms});
  }
}

void shorten(const Observation& seen, const std::map<int, double>& less_ms,
             std::span<float> durations) {
  for (Index rank = 0; rank < seen.job.ranks.size(); ++rank) {
    const auto less = less_ms.find(seen.job.ranks[rank].number);
    if (less == less_ms.end()) continue;
    const diagnosis::RankSchedule& schedule = seen.schedule.ranks[rank];
    const diagnosis::Piece whole{schedule.first_checkpoint, schedule.end_checkpoint};
    const int steps = seen.job.ranks[rank].digest->steps_size();
    diagnosis::shrink(whole.of(durations), less->second * ns_per_ms * steps, whole.sum(durations));
  }
}

template <class Record, class Stored>
std::vector<Record> records_of(const Stored& list) {
  std::vector<Record> records;
  records.reserve(list.size());
  for (const auto& stored : list) records.push_back(from_stored(stored));
  return records;
}

}  // namespace

std::optional<double> AnalysisView::step_time_ms() const {
  if (!record_.analysis->has_step_time_ms()) return std::nullopt;
  return record_.analysis->step_time_ms();
}

StepParts AnalysisView::parts() const {
  return parts_of(record_.analysis->breakdown());
}

std::map<int, StepParts> AnalysisView::parts_by_rank() const {
  std::map<int, StepParts> parts;
  for (const analysis::Rank& rank : record_.analysis->ranks()) {
    if (!rank.steps().empty()) parts[rank.rank()] = parts_of(rank.mean());
  }
  return parts;
}

std::vector<AccountEntry> AnalysisView::account() const {
  std::vector<AccountEntry> entries;
  for (const analysis::AccountEntry& entry : record_.analysis->account()) {
    entries.push_back({entry.part(), entry.kind(), entry.ms()});
  }
  return entries;
}

std::vector<HostGapTotal> AnalysisView::host_gaps(const std::vector<int>& ranks) const {
  if (!record_.job) return {};
  return diagnosis::mean_host_gaps(record_.job->seen->job, ranks);
}

std::map<int, double> AnalysisView::queued_idle_ms() const {
  std::map<int, double> times;
  for (const analysis::Rank& rank : record_.analysis->ranks()) {
    if (rank.has_queued_idle_ms()) times[rank.rank()] = rank.queued_idle_ms();
  }
  return times;
}

std::vector<std::vector<int>> AnalysisView::stages() const {
  std::vector<std::vector<int>> stages;
  for (const analysis::RankSet& stage : record_.analysis->layout().stages()) {
    stages.emplace_back(stage.ranks().begin(), stage.ranks().end());
  }
  return stages;
}

std::vector<Collective> AnalysisView::collectives() const {
  std::vector<Collective> collectives;
  for (const analysis::CollectiveSummary& summary : record_.analysis->collectives()) {
    const analysis::Group& group = record_.analysis->layout().groups(summary.group());
    collectives.push_back({.type = summary.type(),
                           .group = summary.group(),
                           .role = group.role(),
                           .ranks = {group.ranks().begin(), group.ranks().end()},
                           .calls = summary.calls(),
                           .megabytes = summary.megabytes(),
                           .waiting_ms = summary.waiting_ms(),
                           .transfer_ms = summary.transfer_ms(),
                           .exposed_ms = summary.exposed_ms()});
  }
  return collectives;
}

void AnalysisView::for_each_call(const std::function<void(const Call&)>& visit) const {
  if (record_.job) visit_calls(*record_.job->seen, [&](Index, const Call& call) { visit(call); });
}

std::vector<int> AnalysisView::ranks_with_limit(std::string_view code) const {
  for (const analysis::Limit& limit : record_.analysis->limits()) {
    if (limit.code() == code) return {limit.ranks().begin(), limit.ranks().end()};
  }
  return {};
}

std::vector<Finding> AnalysisView::findings() const {
  return records_of<Finding>(record_.analysis->findings());
}

std::vector<Opportunity> AnalysisView::opportunities() const {
  return records_of<Opportunity>(record_.analysis->opportunities());
}

double AnalysisView::saving_ms(const Change& change) const {
  if (!record_.job) throw std::logic_error("only a diagnosis made in this run can be replayed");
  const Observation& seen = *record_.job->seen;
  const double before = record_.job->as_observed.step_time;
  diagnosis::Scenario scenario = diagnosis::Scenario::as_observed(seen);
  shorten(seen, change.less_compute_ms, scenario.compute);
  shorten(seen, change.less_idle_ms, scenario.idle);
  if (change.transfer_ms) {
    visit_calls(seen, [&](Index index, const Call& call) {
      scenario.transfer[index] = std::max(0.0, change.transfer_ms(call) * ns_per_ms);
    });
  }
  return (before - record_.job->replay(scenario).step_time) / ns_per_ms;
}

}  // namespace tracemill
