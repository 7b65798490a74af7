// The parts of a JobAnalysis that describe the job without blaming anyone.

#include <algorithm>
#include <map>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "stages/diagnosis/diagnosis.hpp"

namespace tracemill::diagnosis {
namespace {

constexpr double bytes_per_megabyte = 1e6;
/// A link is shown as slow if it loses this share of its time, and not for one odd message size.
constexpr double least_lost_share = 0.1;

analysis::Breakdown breakdown_of(const digest::Step& step, const StepSchedule& scheduled) {
  const double exposed = step.exposed_communication_ns();
  const double waiting = std::min(scheduled.waiting, exposed);
  const double in_kernels = std::min<double>(scheduled.fused_waiting, step.compute_ns());
  const double on_host = std::min<double>(scheduled.host_waiting, step.idle_ns());
  analysis::Breakdown breakdown;
  breakdown.set_compute_ms((step.compute_ns() - in_kernels) / ns_per_ms);
  breakdown.set_transfer_ms((exposed - waiting) / ns_per_ms);
  breakdown.set_waiting_ms((waiting + in_kernels + on_host) / ns_per_ms);
  breakdown.set_idle_ms((step.idle_ns() - on_host) / ns_per_ms);
  breakdown.set_overlapped_ms(step.overlapped_communication_ns() / ns_per_ms);
  breakdown.set_data_wait_ms(step.data_wait_ns() / ns_per_ms);
  return breakdown;
}

void add_share(analysis::Breakdown& mean, const analysis::Breakdown& one, int count) {
  mean.set_compute_ms(mean.compute_ms() + one.compute_ms() / count);
  mean.set_transfer_ms(mean.transfer_ms() + one.transfer_ms() / count);
  mean.set_waiting_ms(mean.waiting_ms() + one.waiting_ms() / count);
  mean.set_idle_ms(mean.idle_ms() + one.idle_ms() / count);
  mean.set_overlapped_ms(mean.overlapped_ms() + one.overlapped_ms() / count);
  mean.set_data_wait_ms(mean.data_wait_ms() + one.data_wait_ms() / count);
}

void write_layout(const Observation& seen, analysis::JobAnalysis& analysis) {
  analysis::Layout& layout = *analysis.mutable_layout();
  for (const Group& group : seen.job.groups) {
    const GroupCensus& census = seen.census.groups[layout.groups_size()];
    analysis::Group& written = *layout.add_groups();
    written.set_role(census.role);
    written.set_size(census.size);
    written.set_hash(group.hash);
    written.set_point_to_point(group.point_to_point);
    for (const int rank : seen.job.numbers_of(group.members)) written.add_ranks(rank);
  }
  for (const RankSet& stage : seen.layout.stages) {
    for (const Index rank : stage) analysis.mutable_ranks(rank)->set_stage(layout.stages_size());
    analysis::RankSet& written = *layout.add_stages();
    for (const int rank : seen.job.numbers_of(stage)) written.add_ranks(rank);
  }
  for (const RankSet& peers : seen.layout.peer_sets) {
    for (const Index rank : peers) analysis.mutable_ranks(rank)->set_peers(layout.peer_sets_size());
    analysis::RankSet& written = *layout.add_peer_sets();
    for (const int rank : seen.job.numbers_of(peers)) written.add_ranks(rank);
  }
}

void write_arrivals(const Observation& seen, analysis::JobAnalysis& analysis) {
  const JobModel& job = seen.job;
  for (Index meeting = 0; meeting < seen.matching.meetings.size(); ++meeting) {
    analysis::Arrival arrival;
    for (const Index index : seen.matching.meetings.operations(meeting)) {
      if (seen.waits.waited[index] < least_wait) continue;
      arrival.add_waiting_ranks(job.ranks[job.operations[index].rank].number);
      arrival.add_waiting_start_ns(job.operations[index].start);
    }
    if (arrival.waiting_ranks().empty()) continue;
    const Operation& last = job.operations[seen.waits.last_arrival[meeting]];
    arrival.set_group(last.group);
    arrival.set_last_rank(job.ranks[last.rank].number);
    arrival.set_last_start_ns(last.start);
    *analysis.add_arrivals() = std::move(arrival);
  }
}

/// Sums over a group's members of their figures per step.
struct CollectiveTotals {
  double calls = 0;
  double waiting = 0;
  double transfer = 0;
  double exposed = 0;
  double bytes = 0;
  std::map<Index, double> waited_for;  // by rank
};

using TotalsByGroupAndType = absl::flat_hash_map<std::pair<Index, Index>, CollectiveTotals>;

TotalsByGroupAndType total_collectives(const Observation& seen) {
  const JobModel& job = seen.job;
  TotalsByGroupAndType totals;
  for (const Rank& rank : job.ranks) {
    const double steps = std::max(rank.digest->steps_size(), 1);
    for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
      const Operation& operation = job.operations[index];
      if (!job.is_in_step(operation) && rank.digest->steps_size() > 0) continue;
      const Nanoseconds waited = seen.waits.waited[index];
      CollectiveTotals& total = totals[{operation.group, operation.type}];
      total.calls += 1 / steps;
      total.waiting += seen.waits.before_transfer(index) / steps;
      total.transfer += seen.transfer_of(index) / steps;
      total.exposed += seen.schedule.exposed_transfer[index] / steps;
      total.bytes += job.bytes_of(index) / steps;
      if (waited < least_wait) continue;
      const Index last = seen.waits.last_arrival[seen.matching.meetings.meeting_of(index)];
      if (last != index) total.waited_for[job.operations[last].rank] += waited;
    }
  }
  return totals;
}

void write_ranks(const Observation& seen, analysis::JobAnalysis& analysis) {
  const JobModel& job = seen.job;
  int all_steps = 0;
  for (const Rank& rank : job.ranks) all_steps += rank.digest->steps_size();
  if (all_steps > 0) analysis.set_step_time_ms(job.step_time_ns / ns_per_ms);
  for (const std::int64_t step : job.steps) analysis.add_steps(step);

  for (Index index = 0; index < job.ranks.size(); ++index) {
    const Rank& rank = job.ranks[index];
    analysis::Rank& written = *analysis.add_ranks();
    written.set_rank(rank.number);
    written.set_host(rank.host());
    if (seen.clocks[index].root == 0) {
      written.set_clock_offset_ns(seen.clocks[index].offset);
      written.set_clock_drift_ppm(seen.clocks[index].drift * 1e6);
    }
    for (Index step = 0; step < job.steps.size(); ++step) {
      if (rank.steps[step] == nullptr) continue;
      analysis::RankStep& row = *written.add_steps();
      row.set_number(job.steps[step]);
      row.set_start_ns(rank.steps[step]->start_ns());
      row.set_end_ns(rank.steps[step]->end_ns());
      *row.mutable_breakdown() =
          breakdown_of(*rank.steps[step], seen.schedule.ranks[index].steps[step]);
      add_share(*written.mutable_mean(), row.breakdown(), rank.digest->steps_size());
      add_share(*analysis.mutable_breakdown(), row.breakdown(), all_steps);
    }
  }
  write_layout(seen, analysis);
}

void write_collectives(const Observation& seen, analysis::JobAnalysis& analysis) {
  std::vector<analysis::CollectiveSummary> summaries;
  for (const auto& [key, total] : total_collectives(seen)) {
    const double members = seen.job.groups[key.first].members.size();
    analysis::CollectiveSummary& summary = summaries.emplace_back();
    summary.set_group(key.first);
    summary.set_type(seen.job.types[key.second].name);
    summary.set_calls(total.calls / members);
    summary.set_waiting_ms(total.waiting / members / ns_per_ms);
    summary.set_transfer_ms(total.transfer / members / ns_per_ms);
    summary.set_exposed_ms(total.exposed / members / ns_per_ms);
    summary.set_megabytes(total.bytes / members / bytes_per_megabyte);
    const auto latest = std::ranges::max_element(total.waited_for, {},
                                                 [](const auto& entry) { return entry.second; });
    if (latest != total.waited_for.end()) {
      summary.set_latest_rank(seen.job.ranks[latest->first].number);
    }
  }
  std::ranges::sort(summaries, {}, [](const analysis::CollectiveSummary& summary) {
    return std::tuple(-summary.waiting_ms() - summary.transfer_ms(), summary.group(),
                      std::string_view(summary.type()));
  });
  for (auto& summary : summaries) *analysis.add_collectives() = std::move(summary);
  write_arrivals(seen, analysis);
}

void write_links(const JobModel& job, const Links& links, analysis::JobAnalysis& analysis) {
  struct Totals {
    double megabytes = 0;
    double transit_ms = 0;
    double compared_megabytes = 0;
    double typical_ms = 0;
    double lost_ms = 0;
  };
  std::map<std::tuple<Index, Index, std::string_view>, Totals> totals;
  for (const LinkTraffic& link : links.traffic) {
    Totals& total = totals[{link.source, link.target, link.transport}];
    total.megabytes += link.megabytes;
    total.transit_ms += link.transit_ms;
    if (link.typical_bandwidth == 0) continue;
    total.compared_megabytes += link.megabytes;
    total.typical_ms += link.typical_ms();
    if (link.slow) total.lost_ms += link.transit_ms - link.typical_ms();
  }
  for (const auto& [key, total] : totals) {
    const auto [source, target, transport] = key;
    analysis::Link& link = *analysis.add_links();
    link.set_source(job.ranks[source].number);
    link.set_target(job.ranks[target].number);
    link.set_transport(std::string(transport));
    link.set_megabytes(total.megabytes);
    link.set_transit_ms(total.transit_ms);
    link.set_bandwidth_gb_s(total.megabytes / total.transit_ms);
    if (total.typical_ms > 0) link.set_typical_gb_s(total.compared_megabytes / total.typical_ms);
    link.set_slow(total.lost_ms >= least_lost_share * total.transit_ms);
  }
}

void write_coverage(const Observation& seen, analysis::Coverage& coverage) {
  coverage.set_job_ranks(seen.census.job_ranks);
  coverage.set_steps(static_cast<int>(seen.job.steps.size()));
  coverage.set_steps_from("none");
  for (const Rank& rank : seen.job.ranks) {
    const digest::Digest& digest = *rank.digest;
    if (digest.steps().empty()) continue;
    coverage.set_ranks(coverage.ranks() + 1);
    if (!digest.steps_from().empty()) {
      coverage.set_steps_from(digest.steps_from());
    } else if (digest.has_step_markers()) {
      coverage.set_steps_from("markers");
    }
  }
}

}  // namespace

void write_description(const Observation& seen, analysis::JobAnalysis& analysis) {
  write_ranks(seen, analysis);
  write_coverage(seen, *analysis.mutable_coverage());
  write_collectives(seen, analysis);
  write_links(seen.job, seen.links, analysis);
}

}  // namespace tracemill::diagnosis
