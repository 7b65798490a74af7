// A fused kernel that waits for a rank that was not captured just looks long. In a pipeline with no
// replicas, only another stage that runs the same kernels on the same shapes can show that.

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <tuple>

#include "stages/diagnosis/causes/cause.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// Stages' links differ, and so do their devices.
constexpr double kernel_variation = 0.25;

/// Each type and shape, with its calls. Empty without shapes.
using FusedWork = std::set<std::tuple<std::string_view, std::string_view, std::int64_t>>;

FusedWork fused_work_of(const digest::Digest& digest) {
  FusedWork work;
  for (const digest::OperatorShape& shape : digest.operator_shapes()) {
    const std::string& type = digest.operator_types(static_cast<int>(shape.type())).type();
    if (hccl::names_a_fused_operator(type) && !shape.input_shapes().empty()) {
      work.emplace(type, shape.input_shapes(), shape.calls());
    }
  }
  return work;
}

/// From the last arrival that was seen.
Series fused_time_of(const Observation& seen, const Rank& rank) {
  Series times(seen.job.steps.size());
  for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
    const Operation& operation = seen.job.operations[index];
    if (seen.job.is_fused(index) && seen.job.is_in_step(operation)) {
      times[operation.step] += seen.transfer_of(index);
    }
  }
  return times;
}

}  // namespace

std::vector<Culprit> find_waits_in_kernels(const Observation& seen, double least_excess) {
  const JobModel& job = seen.job;
  std::map<std::pair<FusedWork, bool>, RankSet> by_work;
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    FusedWork work = fused_work_of(*job.ranks[rank].digest);
    if (work.empty() || job.ranks[rank].incomplete) continue;
    by_work[{std::move(work), seen.census.tensor_groups[rank].spans_hosts}].push_back(rank);
  }

  std::vector<Culprit> waiters;
  const auto is_whole = [&](Index rank) { return seen.census.tensor_groups[rank].absent.empty(); };
  for (const auto& [work, ranks] : by_work) {
    std::vector<Index> references;
    std::ranges::copy_if(ranks, std::back_inserter(references), is_whole);
    if (references.empty()) continue;
    std::vector<double> levels;
    levels.reserve(references.size());
    for (const Index rank : references)
      levels.push_back(mean_of(fused_time_of(seen, job.ranks[rank])));
    const double typical = median(std::move(levels));
    for (const Index rank : ranks) {
      if (is_whole(rank)) continue;
      Series excess = fused_time_of(seen, job.ranks[rank]);
      for (double& time : excess) time -= typical;
      if (mean_of(excess) < std::max(least_excess, kernel_variation * typical) ||
          2 * std::ranges::min(excess) < mean_of(excess)) {
        continue;
      }
      waiters.push_back({rank, Lies::in_collectives, excess, excess, Series(excess.size())});
    }
  }
  return waiters;
}

}  // namespace tracemill::diagnosis
