// Sums the ranks' host gaps, which say what the hosts were doing while the devices idled.

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "stages/diagnosis/diagnosis.hpp"
#include "tracemill/ascend/idle.hpp"

namespace tracemill::diagnosis {

std::vector<HostGapTotal> host_gaps_of(const digest::Digest& digest) {
  double charged = 0;
  for (const digest::HostGap& gap : digest.host_gaps().gaps()) charged += gap.total_ns();
  if (!(charged > 0) || digest.steps().empty()) return {};
  // A rank that borrowed its steps has less idle time in them than its gaps were charged with.
  double idle_ms = 0;
  for (const digest::Step& step : digest.steps()) {
    idle_ms += step.idle_ns() / ns_per_ms / digest.steps_size();
  }
  std::vector<HostGapTotal> gaps;
  for (const digest::HostGap& gap : digest.host_gaps().gaps()) {
    gaps.push_back({gap.kind(), gap.name(), idle_ms * gap.total_ns() / charged});
  }
  return gaps;
}

std::vector<HostGapTotal> mean_host_gaps(const JobModel& job, std::span<const int> ranks) {
  std::map<std::pair<std::string, std::string>, double> sums;
  double steps = 0;
  for (const Rank& rank : job.ranks) {
    if (!std::ranges::binary_search(ranks, rank.number)) continue;
    steps += rank.digest->steps_size();
    for (const HostGapTotal& gap : host_gaps_of(*rank.digest)) {
      sums[{gap.kind, gap.name}] += gap.ms * rank.digest->steps_size();
    }
  }
  std::vector<HostGapTotal> gaps;
  gaps.reserve(sums.size());
  for (const auto& [key, ms] : sums) gaps.push_back({key.first, key.second, ms / steps});
  std::ranges::stable_sort(gaps, std::greater(), &HostGapTotal::ms);
  return gaps;
}

void write_host_gaps(const JobModel& job, analysis::JobAnalysis& analysis) {
  std::vector<int> numbers;
  for (const Rank& rank : job.ranks) {
    analysis::Rank& written = *analysis.mutable_ranks(static_cast<int>(numbers.size()));
    numbers.push_back(rank.number);
    for (const HostGapTotal& gap : host_gaps_of(*rank.digest)) {
      const double queued = gap.name == between_queued_kernels ? gap.ms : 0;
      written.set_queued_idle_ms(written.queued_idle_ms() + queued);
    }
  }
  for (const HostGapTotal& gap : mean_host_gaps(job, numbers)) {
    analysis::HostGap& written = *analysis.add_host_gaps();
    written.set_kind(gap.kind);
    written.set_name(gap.name);
    written.set_ms(gap.ms);
  }
}

}  // namespace tracemill::diagnosis
