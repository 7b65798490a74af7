#include "stages/cluster/step_table.hpp"

#include <algorithm>

#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/steps.hpp"

namespace tracemill::cluster {
namespace {

void keep_maxima(StepTime& maxima, const StepTime& time) {
  for (const Metric& metric : metrics) {
    maxima.*metric.value = std::max(maxima.*metric.value, time.*metric.value);
  }
  maxima.preparing = std::max(maxima.preparing, time.preparing);
}

}  // namespace

std::optional<Layout> declared_layout(const Job& job) {
  for (const CaptureOutcome& outcome : job.captures()) {
    if (!outcome.in_job) continue;
    const CaptureInfo info = info_of(*outcome.capture);
    const Layout layout{info.tensor_parallel_size, info.data_parallel_size};
    if (layout.tensor_parallel <= 0 || layout.data_parallel <= 0) continue;
    const std::int64_t stage_size = layout.tensor_parallel * layout.data_parallel;
    if (info.world_size > 0 && info.world_size % stage_size == 0 &&
        info.world_size / stage_size == info.pipeline_parallel_size) {
      return layout;
    }
  }
  return std::nullopt;
}

void StepTable::add(const Batch<StepTime>& times) {
  std::vector<StepTime>& all = times_[times.origin()->rank];
  all.insert(all.end(), times.begin(), times.end());
}

void StepTable::choose_steps() {
  const NumberSet chosen = chosen_steps(*context_);
  for (auto& [rank, times] : times_) {
    // The one step of a capture without markers holds everything, whatever was chosen.
    if (times.size() == 1 && times.front().step == 0) continue;
    std::erase_if(times, [&](const StepTime& time) { return !chosen.contains(time.step); });
  }
  std::erase_if(times_, [](const auto& entry) { return entry.second.empty(); });
}

std::vector<StepTable::Stage> StepTable::by_stage(const Groups& groups) const {
  RankSet ranks;
  for (const CaptureOutcome& outcome : context_->job().captures()) {
    if (outcome.in_job) ranks.push_back(outcome.rank);
  }
  std::vector<RankSet> point_to_point;
  std::vector<RankSet> collective;
  for (const auto& [hash, group] : groups.all()) {
    if (!group.point_to_point_ranks.empty()) point_to_point.push_back(group.members(true));
    if (!group.collective_ranks.empty()) collective.push_back(group.members(false));
  }
  std::vector<Stage> stages;
  for (const RankSet& stage : model::pipeline_stages(ranks, point_to_point, collective)) {
    stages.push_back({stage, maxima_of(stage)});
  }
  return stages;
}

std::vector<StepTime> StepTable::maxima_of(const RankSet& stage) const {
  std::map<std::int64_t, StepTime> by_step;
  for (const int rank : stage) {
    const auto times = times_.find(rank);
    if (times == times_.end()) continue;
    for (const StepTime& time : times->second) {
      keep_maxima(by_step.try_emplace(time.step, time).first->second, time);
    }
  }
  std::vector<StepTime> maxima;
  maxima.reserve(by_step.size());
  for (const auto& [step, time] : by_step) maxima.push_back(time);
  return maxima;
}

}  // namespace tracemill::cluster
