#include "stages/history/profile_builder.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "stages/history/run_profile.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

constexpr double nanoseconds_per_millisecond = 1e6;
constexpr int most_findings_kept = 10;
constexpr std::size_t most_shapes_kept = 512;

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

void set_cost(Cost& stored, const Item& item, const ItemCost& cost) {
  stored.set_name(item.name);
  stored.set_detail(item.detail);
  stored.set_calls(cost.calls);
  stored.set_ms(cost.ms);
}

}  // namespace

ProfileBuilder::ProfileBuilder(const analysis::JobAnalysis& analysis,
                               std::span<const CaptureOutcome> outcomes)
    : analysis_(&analysis) {
  for (const CaptureOutcome& outcome : outcomes) incomplete_ranks_.insert(outcome.rank);
  profile_.set_format(run_profile_format);
  profile_.set_rank_count(incomplete_ranks_.size());
  profile_.mutable_ranks()->Add(incomplete_ranks_.begin(), incomplete_ranks_.end());
  profile_.set_job_ranks(analysis.coverage().job_ranks());
  for (const CaptureOutcome& outcome : outcomes) {
    if (!outcome.in_job) continue;
    if (outcome.status == CaptureStatus::ok) incomplete_ranks_.erase(outcome.rank);
    if (has_partial_kernels(outcome)) ranks_with_partial_kernels_.insert(outcome.rank);
    if (outcome.capture != nullptr && info_of(*outcome.capture).world_size > 0)
      profile_.set_shows_size(true);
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
  has_markers_ |= digest.has_step_markers();
  for (const digest::Link& link : digest.links()) {
    profile_.set_shows_size(true);
    std::int64_t& last =
        last_linked_[digest.communication().groups(static_cast<int>(link.group())).hash()];
    last = std::max<std::int64_t>({last, link.source(), link.target()});
  }
  // A capture that is all one step, in a job that has several, cannot say what falls in each.
  const bool is_undivided =
      !digest.has_step_markers() && digest.steps_size() == 1 && steps_.size() > 1;
  if (!is_undivided && !ranks_with_partial_kernels_.contains(rank)) add_shapes(digest);
  for (int index = 0; index < digest.steps_size(); ++index) {
    const auto step = steps_.find(digest.steps(index).number());
    if (step == steps_.end() || !step->second.ranks.contains(rank)) continue;
    if (!is_undivided) {
      add_kernels(digest, index, step->second);
    } else {
      step->second.ranks.erase(rank);
    }
  }
}

void ProfileBuilder::add_shapes(const digest::Digest& digest) {
  const auto add_sum = [&](const Item& item, const auto& operators) {
    OperatorSum& sum = whole_captures_[item];
    sum.calls += operators.calls();
    sum.total_ns += static_cast<double>(operators.total_ns());
  };
  for (const digest::OperatorType& type : digest.operator_types()) add_sum({type.type()}, type);
  for (const digest::OperatorShape& shape : digest.operator_shapes()) {
    const std::string& type = digest.operator_types(static_cast<int>(shape.type())).type();
    add_sum({type, shape.input_shapes(), shape.input_types()}, shape);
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
  const std::string& origin = analysis_->coverage().steps_from();
  profile.set_steps_from(origin.empty() ? std::string(has_markers_ ? from_markers : from_nothing)
                                        : origin);
  profile.set_outcome(incomplete_ranks_.empty() ? COMPLETE : PARTIAL);
  write_steps(profile);
  write_shapes(profile);
  write_collectives(profile);
  write_verdict(profile);
  write_layout(profile);
  write_findings(profile);
  return profile;
}

void ProfileBuilder::write_steps(RunProfile& profile) const {
  for (const std::string& name : operator_names_) profile.add_operator_types()->set_name(name);
  for (const auto& [number, sum] : steps_) {
    if (sum.ranks.empty()) continue;
    Step& step = *profile.add_steps();
    step.set_number(number);
    for (const analysis::PassKind& kind : analysis_->passes()) {
      if (analysis_->passes_size() > 1 && std::ranges::binary_search(kind.steps(), step.number())) {
        step.set_pass(kind.name());
      }
    }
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

void ProfileBuilder::write_shapes(RunProfile& profile) const {
  std::vector<const std::pair<const Item, OperatorSum>*> shapes;
  for (const auto& entry : whole_captures_) {
    if (!entry.first.detail.empty()) shapes.push_back(&entry);
  }
  std::ranges::stable_sort(shapes, std::greater(),
                           [](const auto* shape) { return shape->second.total_ns; });
  shapes.resize(std::min(shapes.size(), most_shapes_kept));
  for (const auto* entry : shapes) {
    const auto& [item, sum] = *entry;
    const OperatorSum& type = whole_captures_.at({item.name});
    if (type.calls <= 0 || type.total_ns <= 0) continue;
    Shape& shape = *profile.add_shapes();
    shape.set_type(item.name);
    shape.set_input_shapes(item.detail);
    shape.set_input_types(item.data_types);
    shape.set_call_share(static_cast<double>(sum.calls) / static_cast<double>(type.calls));
    shape.set_time_share(sum.total_ns / type.total_ns);
  }
}

/// Groups are told apart by role or size, since their hashes differ from run to run.
void ProfileBuilder::write_collectives(RunProfile& profile) const {
  std::map<Item, ItemCost> costs;
  for (const analysis::CollectiveSummary& summary : analysis_->collectives()) {
    const analysis::Group& group = analysis_->layout().groups(static_cast<int>(summary.group()));
    const int size = std::max(group.size(), group.ranks_size());
    ItemCost& cost =
        costs[{summary.type(), group.role().empty() ? counted(size, "rank") : group.role()}];
    const double share = group.ranks_size() / static_cast<double>(identities_.size());
    cost.calls += summary.calls() * share;
    cost.ms += (summary.waiting_ms() + summary.transfer_ms()) * share;
  }
  for (const auto& [item, cost] : costs) set_cost(*profile.add_collectives(), item, cost);
}

void ProfileBuilder::write_verdict(RunProfile& profile) const {
  for (const analysis::HostGap& gap : analysis_->host_gaps()) {
    set_cost(*profile.add_host_gaps(), {gap.name(), gap.kind()}, {.calls = 1, .ms = gap.ms()});
  }
  profile.set_assessment_state(analysis_->assessment().state());
  profile.set_assessment(analysis_->assessment().message());
  if (analysis_->efficiency().has_mfu_pct()) profile.set_mfu_pct(analysis_->efficiency().mfu_pct());
  if (analysis_->opportunities().empty()) return;
  const analysis::Opportunity& top = analysis_->opportunities(0);
  profile.mutable_top_opportunity()->set_kind(top.kind());
  profile.mutable_top_opportunity()->set_cost_ms(top.cost_ms());
  profile.mutable_top_opportunity()->set_message(top.message());
}

void ProfileBuilder::write_layout(RunProfile& profile) const {
  if (analysis_->layout().groups().empty()) return;
  Layout& layout = *profile.mutable_layout();
  layout.set_pipeline_stages(analysis_->layout().stages_size());
  std::set<std::vector<int>> groups;
  for (const analysis::Group& group : analysis_->layout().groups()) {
    // A whole pipeline stage can be absent without any group's being larger than the ranks here.
    const auto linked = last_linked_.find(group.hash());
    if (linked != last_linked_.end() && linked->second >= group.ranks_size()) {
      profile.set_job_ranks(std::max<std::size_t>(profile.job_ranks(), identities_.size() + 1));
    }
    if (!group.point_to_point()) groups.emplace(group.ranks().begin(), group.ranks().end());
  }
  for (const std::vector<int>& ranks : groups) {
    layout.add_groups()->mutable_ranks()->Add(ranks.begin(), ranks.end());
  }
}

void ProfileBuilder::write_findings(RunProfile& profile) const {
  for (const analysis::Finding& finding : analysis_->findings()) {
    if (profile.findings_size() < most_findings_kept) {
      profile.add_findings(finding.message());
      profile.add_finding_kinds(finding.kind());
    }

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
    const bool follows_the_job = finding.kind() == "stage_imbalance" ||
                                 finding.kind() == "load_imbalance" || culprits.empty() ||
                                 (!is_link && culprits.size() == identities_.size());
    if (follows_the_job) continue;

    Suspect& suspect = *profile.add_suspects();
    suspect.set_finding(finding.kind());
    for (const std::string& host : hosts) suspect.add_hosts(host);
    if (is_link) suspect.set_link(link_name(*culprits[0], *culprits[1]));
  }
}

}  // namespace tracemill::history
