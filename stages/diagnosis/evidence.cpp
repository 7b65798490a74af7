#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "stages/diagnosis/diagnosis.hpp"

namespace tracemill::diagnosis {
namespace {

std::set<Index> ranks_of(const Links& links, const Cause& cause) {
  std::set<Index> ranks;
  if (cause.blame == Blame::nobody || cause.kind == CauseKind::unseen_rank) return ranks;
  for (const Culprit& culprit : cause.culprits) ranks.insert(culprit.rank);
  for (const Index index : cause.traffic) {
    ranks.insert({links.traffic[index].source, links.traffic[index].target});
  }
  return ranks;
}

void add_filled_hosts(const JobModel& job, const std::set<Index>& ranks,
                      analysis::Finding& finding) {
  std::map<std::string_view, std::pair<int, int>> counts;  // of accused ranks, and of all
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    auto& [accused, all] = counts[job.ranks[rank].host()];
    accused += ranks.contains(rank) ? 1 : 0;
    ++all;
  }
  for (const auto& [host, count] : counts) {
    if (!host.empty() && count.first == count.second) finding.add_hosts(std::string(host));
  }
}

void add_bar(analysis::Evidence& chart, std::string label, double culprit, double peers) {
  chart.add_labels(std::move(label));
  chart.add_culprit(culprit);
  chart.add_peers(peers);
}

std::string title_of(const Cause& cause, const Culprit& worst) {
  if (worst.lies == Lies::in_collectives) return "Waiting for absent members per step";
  if (cause.kind == CauseKind::data_wait) return "Data wait per step";
  const std::string metric = worst.lies == Lies::in_compute ? "Compute" : "Device idle time";
  return metric +
         (cause.blame == Blame::nobody ? " per step, of whichever rank is last" : " per step");
}

/// Shows, for each step, the culprit that was furthest from typical in it.
void chart_steps(const JobModel& job, const Cause& cause, const Culprit& worst,
                 analysis::Finding& finding) {
  analysis::Evidence& chart = *finding.add_evidence();
  chart.set_title(title_of(cause, worst));
  chart.set_unit("ms");
  for (Index step = 0; step < job.steps.size(); ++step) {
    const Culprit* shown = &worst;
    for (const Culprit& culprit : cause.culprits) {
      const bool is_comparable =
          (culprit.lies == Lies::in_compute) == (worst.lies == Lies::in_compute);
      if (is_comparable && culprit.excess[step] > shown->excess[step]) shown = &culprit;
    }
    if (std::isnan(shown->measured[step] + shown->typical[step])) continue;
    add_bar(chart, fmt::format("step {}", job.steps[step]), shown->measured[step] / ns_per_ms,
            shown->typical[step] / ns_per_ms);
  }
}

void describe_culprits(const JobModel& job, const Cause& cause, const std::vector<bool>& accused,
                       analysis::Finding& finding) {
  const Culprit& worst = cause.worst_culprit();
  finding.set_worst_rank(job.ranks[worst.rank].number);
  finding.set_worst_step(job.steps[std::ranges::max_element(worst.excess) - worst.excess.begin()]);
  const auto healthy =
      std::ranges::find_if(worst.references, [&](Index rank) { return !accused[rank]; });
  if (!worst.references.empty()) {
    const bool is_found = healthy != worst.references.end();
    finding.set_healthy_rank(job.ranks[is_found ? *healthy : worst.references.front()].number);
  }
  chart_steps(job, cause, worst, finding);
  if (worst.lies != Lies::in_compute) return;

  for (analysis::OperatorExcess& type : responsible_operators(job, cause)) {
    *finding.add_operators() = std::move(type);
  }
  if (finding.operators().empty()) return;
  analysis::Evidence& chart = *finding.add_evidence();
  chart.set_title("Time per step by operator type");
  chart.set_unit("ms");
  for (const analysis::OperatorExcess& type : finding.operators()) {
    add_bar(chart, type.type(), type.culprit_ms(), type.peer_ms());
  }
}

/// The step in which the operations that use the link spent longest transferring.
void set_worst_step(const Observation& seen, const LinkTraffic& link, analysis::Finding& finding) {
  const Rank& rank = seen.job.ranks[link.reporter];
  std::vector<Nanoseconds> transfers(seen.job.steps.size());
  for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
    const Operation& operation = seen.job.operations[index];
    if (operation.group != link.group || operation.step == none) continue;
    transfers[operation.step] += seen.transfer_of(index);
  }
  if (transfers.empty()) return;
  finding.set_worst_step(seen.job.steps[std::ranges::max_element(transfers) - transfers.begin()]);
}

void describe_link(const Observation& seen, const Cause& cause, const std::vector<bool>& accused,
                   analysis::Finding& finding) {
  const JobModel& job = seen.job;
  const Links& links = seen.links;
  struct Direction {
    double megabytes = 0;
    double transit_ms = 0;
    double typical_ms = 0;
  };
  std::map<std::pair<int, int>, Direction> directions;
  for (const Index index : cause.traffic) {
    const LinkTraffic& link = links.traffic[index];
    Direction& direction =
        directions[{job.ranks[link.source].number, job.ranks[link.target].number}];
    direction.megabytes += link.megabytes;
    direction.transit_ms += link.transit_ms;
    direction.typical_ms += link.typical_ms();
  }
  analysis::Evidence& chart = *finding.add_evidence();
  chart.set_title("Link bandwidth");
  chart.set_unit("GB/s");
  for (const auto& [ends, direction] : directions) {
    add_bar(chart, fmt::format("rank {} to rank {}", ends.first, ends.second),
            direction.megabytes / direction.transit_ms, direction.megabytes / direction.typical_ms);
  }

  const LinkTraffic& link = links.traffic[cause.traffic.front()];
  finding.set_worst_rank(job.ranks[link.source].number);
  set_worst_step(seen, link, finding);
  // Members of the link's own group are slowed with it, so a rank of another is the better foil.
  for (const bool same_group : {false, true}) {
    for (const LinkTraffic& other : links.traffic) {
      if ((other.group == link.group) == same_group && other.type == link.type &&
          !accused[other.source]) {
        finding.set_healthy_rank(job.ranks[other.source].number);
        return;
      }
    }
  }
}

}  // namespace

std::vector<bool> accused_ranks(const Observation& seen, std::span<const Cause> causes) {
  std::vector<bool> accused(seen.job.ranks.size());
  for (const Cause& cause : causes) {
    if (cause.blame != Blame::culprits) continue;
    for (const Index rank : ranks_of(seen.links, cause)) accused[rank] = true;
  }
  return accused;
}

analysis::Finding gather_evidence(const Observation& seen, const Cause& cause,
                                  const std::vector<bool>& accused) {
  analysis::Finding finding;
  finding.set_kind(name_of(cause.kind));
  finding.set_cost_ms(cause.cost_ns / ns_per_ms);
  finding.set_unmasked_cost_ms(cause.unmasked_cost_ns / ns_per_ms);
  const std::set<Index> ranks = ranks_of(seen.links, cause);
  for (const Index rank : ranks) finding.add_ranks(seen.job.ranks[rank].number);
  if (cause.kind == CauseKind::slow_link) {
    describe_link(seen, cause, accused, finding);
    return finding;
  }
  if (cause.blame == Blame::culprits) {
    add_filled_hosts(seen.job, ranks, finding);
    for (const int rank : cause.unseen_candidates) finding.add_ranks(rank);
  }
  describe_culprits(seen.job, cause, accused, finding);
  return finding;
}

}  // namespace tracemill::diagnosis
