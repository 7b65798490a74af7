#include "stages/history/profile_builder.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "stages/history/run_profile.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

constexpr double nanoseconds_per_millisecond = 1e6;
constexpr int most_findings_kept = 10;

double total_ms(const analysis::Breakdown& step) {
  return step.compute_ms() + step.transfer_ms() + step.waiting_ms() + step.idle_ms();
}

/// Between hosts a link is the network between them, whichever devices the ranks are on.
std::string link_name(const digest::Identity& a, const digest::Identity& b) {
  if (a.host().empty() || b.host().empty()) {
    return fmt::format("rank {} to rank {}", a.rank(), b.rank());
  }
  if (a.host() != b.host()) {
    return fmt::format("{} to {}", std::min(a.host(), b.host()), std::max(a.host(), b.host()));
  }
  if (!a.has_device() || !b.has_device()) return "inside " + a.host();
  return fmt::format("{} device {} to {}", a.host(), std::min(a.device(), b.device()),
                     std::max(a.device(), b.device()));
}

}  // namespace

ProfileBuilder::ProfileBuilder(const analysis::JobAnalysis& analysis,
                               std::span<const CaptureOutcome> outcomes)
    : analysis_(&analysis) {
  for (const CaptureOutcome& outcome : outcomes) incomplete_ranks_.insert(outcome.rank);
  profile_.set_format(run_profile_format);
  profile_.set_rank_count(incomplete_ranks_.size());
  for (const CaptureOutcome& outcome : outcomes) {
    if (!outcome.in_job) continue;
    if (outcome.status == CaptureStatus::ok) incomplete_ranks_.erase(outcome.rank);
    if (has_partial_kernels(outcome)) ranks_with_partial_kernels_.insert(outcome.rank);
    if (outcome.epoch_ns && !profile_.has_captured_ns())
      profile_.set_captured_ns(*outcome.epoch_ns);
  }
  profile_.mutable_incomplete_ranks()->Add(incomplete_ranks_.begin(), incomplete_ranks_.end());

  for (const analysis::Rank& rank : analysis.ranks()) {
    for (const analysis::RankStep& step : rank.steps()) {
      if (total_ms(step.breakdown()) <= 0) continue;
      steps_[step.number()].ranks[rank.rank()] = &step.breakdown();
    }
  }
  for (auto& [number, step] : steps_) drop_cut_ranks(step);
}

/// The ranks of a job keep pace, so a damaged one that differs from the sound ones has lost data.
void ProfileBuilder::drop_cut_ranks(StepSum& step) const {
  constexpr double largest_difference = 0.05;
  std::vector<double> sound_times;
  for (const auto& [rank, breakdown] : step.ranks) {
    if (!incomplete_ranks_.contains(rank)) sound_times.push_back(total_ms(*breakdown));
  }
  if (sound_times.empty()) return;
  const double usual = median(std::move(sound_times));
  std::erase_if(step.ranks, [&](const auto& entry) {
    return incomplete_ranks_.contains(entry.first) &&
           std::abs(total_ms(*entry.second) - usual) > largest_difference * usual;
  });
}

void ProfileBuilder::add(const digest::Digest& digest) {
  const int rank = digest.identity().rank();
  identities_[rank] = digest.identity();
  profile_.set_peak_memory_bytes(
      std::max(profile_.peak_memory_bytes(), digest.memory().peak_allocated_bytes()));
  for (int index = 0; index < digest.steps_size(); ++index) {
    const auto step = steps_.find(digest.steps(index).number());
    if (step == steps_.end() || !step->second.ranks.contains(rank)) continue;
    if (digest.has_step_markers()) {
      add_kernels(digest, index, step->second);
    } else {
      step->second.ranks.erase(rank);
      if (step->second.ranks.empty()) steps_.erase(step);
    }
  }
}

void ProfileBuilder::add_kernels(const digest::Digest& digest, int step_index, StepSum& step) {
  if (ranks_with_partial_kernels_.contains(digest.identity().rank())) return;
  bool has_kernels = false;
  for (const digest::OperatorType& type : digest.operator_types()) {
    if (type.step_calls(step_index) == 0) continue;
    has_kernels = true;
    operator_names_.insert(type.type());
    OperatorSum& sum = step.operators[type.type()];
    sum.calls += type.step_calls(step_index);
    sum.total_ns += static_cast<double>(type.step_total_ns(step_index));
  }
  if (has_kernels) ++step.ranks_with_kernels;
}

RunProfile ProfileBuilder::build() const {
  if (identities_.empty()) return failed_profile();
  RunProfile profile = profile_;
  profile.set_outcome(incomplete_ranks_.empty() ? COMPLETE : PARTIAL);
  write_steps(profile);
  write_layout(profile);
  write_findings(profile);
  return profile;
}

void ProfileBuilder::write_steps(RunProfile& profile) const {
  for (const std::string& name : operator_names_) profile.add_operator_types()->set_name(name);
  for (const auto& [number, sum] : steps_) {
    Step& step = *profile.add_steps();
    step.set_number(number);
    const auto ranks = static_cast<double>(sum.ranks.size());
    for (const auto& [rank, breakdown] : sum.ranks) {
      step.set_compute_ms(step.compute_ms() + breakdown->compute_ms() / ranks);
      step.set_communication_ms(step.communication_ms() + breakdown->transfer_ms() / ranks);
      step.set_waiting_ms(step.waiting_ms() + breakdown->waiting_ms() / ranks);
      step.set_idle_ms(step.idle_ms() + breakdown->idle_ms() / ranks);
    }
    const double ranks_with_kernels = std::max(sum.ranks_with_kernels, 1);
    for (OperatorType& type : *profile.mutable_operator_types()) {
      const auto found = sum.operators.find(type.name());
      const OperatorSum cost = found == sum.operators.end() ? OperatorSum() : found->second;
      type.add_calls(static_cast<double>(cost.calls) / ranks_with_kernels);
      type.add_total_ms(cost.total_ns / nanoseconds_per_millisecond / ranks_with_kernels);
    }
  }
}

void ProfileBuilder::write_layout(RunProfile& profile) const {
  if (analysis_->layout().groups().empty()) return;
  Layout& layout = *profile.mutable_layout();
  layout.set_pipeline_stages(analysis_->layout().stages_size());
  std::set<std::vector<int>> groups;
  for (const analysis::Group& group : analysis_->layout().groups()) {
    if (!group.point_to_point()) groups.emplace(group.ranks().begin(), group.ranks().end());
  }
  for (const std::vector<int>& ranks : groups) {
    layout.add_groups()->mutable_ranks()->Add(ranks.begin(), ranks.end());
  }
}

void ProfileBuilder::write_findings(RunProfile& profile) const {
  for (const analysis::Finding& finding : analysis_->findings()) {
    if (profile.findings_size() < most_findings_kept) profile.add_findings(finding.message());

    std::vector<const digest::Identity*> culprits;
    std::set<std::string> hosts;
    for (const int rank : finding.ranks()) {
      const auto found = identities_.find(rank);
      if (found == identities_.end()) continue;
      culprits.push_back(&found->second);
      if (!found->second.host().empty()) hosts.insert(found->second.host());
    }
    const bool is_link = finding.kind() == "slow_link" && culprits.size() == 2;
    // These lie in the model or its input, and would follow the job to any hardware.
    const bool follows_the_job =
        finding.kind() == "stage_imbalance" || (!is_link && culprits.size() == identities_.size());
    if (follows_the_job) continue;

    Suspect& suspect = *profile.add_suspects();
    suspect.set_finding(finding.kind());
    for (const std::string& host : hosts) suspect.add_hosts(host);
    if (is_link) suspect.set_link(link_name(*culprits[0], *culprits[1]));
  }
}

}  // namespace tracemill::history
