#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "stages/history/comparison.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::history {
namespace {

using Groups = std::set<std::vector<int>>;

/// Groups of one rank or of all exist in any layout, and so tell nothing.
Groups telling_groups(const RunProfile& profile, const std::set<int>& ignored) {
  Groups groups;
  for (const RankGroup& group : profile.layout().groups()) {
    std::vector<int> ranks(group.ranks().begin(), group.ranks().end());
    std::erase_if(ranks, [&](int rank) { return ignored.contains(rank); });
    if (ranks.size() > 1 && ranks.size() + ignored.size() < profile.rank_count()) {
      groups.insert(std::move(ranks));
    }
  }
  return groups;
}

/// The first of `groups` that `others` lacks, as ranges; empty if there is none.
std::string first_lacking(const Groups& groups, const Groups& others) {
  for (const std::vector<int>& group : groups) {
    if (!others.contains(group)) return as_ranges(group);
  }
  return {};
}

std::string layout_difference(const RunProfile& before, const RunProfile& after) {
  if (before.rank_count() != after.rank_count()) {
    return fmt::format("the rank count changed from {} to {}", before.rank_count(),
                       after.rank_count());
  }
  if (!before.has_layout() || !after.has_layout()) return {};

  std::set<int> ignored(before.incomplete_ranks().begin(), before.incomplete_ranks().end());
  ignored.insert(after.incomplete_ranks().begin(), after.incomplete_ranks().end());
  if (ignored.empty() && before.layout().pipeline_stages() != after.layout().pipeline_stages()) {
    return fmt::format("the layout changed from {} to {} pipeline stages",
                       before.layout().pipeline_stages(), after.layout().pipeline_stages());
  }
  const Groups old_groups = telling_groups(before, ignored);
  const Groups new_groups = telling_groups(after, ignored);
  if (const std::string added = first_lacking(new_groups, old_groups); !added.empty()) {
    return fmt::format("the layout changed: ranks {} now form a communication group", added);
  }
  if (const std::string gone = first_lacking(old_groups, new_groups); !gone.empty()) {
    return fmt::format("the layout changed: ranks {} no longer form a communication group", gone);
  }
  return {};
}

/// By operator type, over all steps.
std::map<std::string, double> calls_of(const RunProfile& profile) {
  std::map<std::string, double> calls;
  for (const OperatorType& type : profile.operator_types()) {
    calls[type.name()] = std::reduce(type.calls().begin(), type.calls().end());
  }
  return calls;
}

/// How many times as often the operator types of both are called in a step: what most of them reach
/// or exceed in one direction, or 1. Fusing operators changes only a few.
double work_ratio(const RunProfile& before, const RunProfile& after) {
  const auto calls_before = calls_of(before);
  std::vector<double> ratios;
  for (const auto& [name, calls] : calls_of(after)) {
    const auto found = calls_before.find(name);
    if (found == calls_before.end() || found->second <= 0 || calls <= 0) continue;
    ratios.push_back((calls / after.steps_size()) / (found->second / before.steps_size()));
  }
  if (ratios.empty()) return 1;
  std::ranges::sort(ratios);
  return std::clamp(1.0, ratios[(ratios.size() - 1) / 2], ratios[ratios.size() / 2]);
}

bool differ_in_work(const RunProfile& before, const RunProfile& after, double largest_ratio) {
  const double ratio = work_ratio(before, after);
  return std::max(ratio, 1 / ratio) > largest_ratio;
}

}  // namespace

bool have_like_steps(const RunProfile& before, const RunProfile& after) {
  if ((steps_from(before) == from_nothing) != (steps_from(after) == from_nothing)) return false;
  // The pattern found in one run may span two passes of the other.
  constexpr double largest_ratio = 1.4;
  const auto is_inferred = [](const RunProfile& run) { return steps_from(run) == "pattern"; };
  return !(is_inferred(before) || is_inferred(after)) ||
         !differ_in_work(before, after, largest_ratio);
}

std::string obstacle(const RunProfile& before, const RunProfile& after) {
  if (!have_like_steps(before, after)) return "the captures do not divide into steps alike";
  constexpr double largest_ratio = 1.02;
  if (steps_from(after) == from_nothing && differ_in_work(before, after, largest_ratio)) {
    return fmt::format("the captures have no steps, and the later holds {:.2f} times the work",
                       work_ratio(before, after));
  }
  return layout_difference(before, after);
}

RunProfile whole_capture(RunProfile profile) {
  const double steps = profile.steps_size();
  Step whole;
  for (const Step& step : profile.steps()) {
    whole.set_compute_ms(whole.compute_ms() + step.compute_ms());
    whole.set_communication_ms(whole.communication_ms() + step.communication_ms());
    whole.set_waiting_ms(whole.waiting_ms() + step.waiting_ms());
    whole.set_idle_ms(whole.idle_ms() + step.idle_ms());
  }
  profile.clear_steps();
  *profile.add_steps() = whole;
  profile.set_steps_from(std::string(from_nothing));
  for (OperatorType& type : *profile.mutable_operator_types()) {
    for (auto* by_step : {type.mutable_calls(), type.mutable_total_ms()}) {
      by_step->Set(0, std::reduce(by_step->begin(), by_step->end()));
      by_step->Truncate(1);
    }
  }
  for (auto* costs : {profile.mutable_collectives(), profile.mutable_host_gaps()}) {
    for (Cost& cost : *costs) {
      cost.set_calls(cost.calls() * steps);
      cost.set_ms(cost.ms() * steps);
    }
  }
  return profile;
}

void add_lost_ranks(RunProfile& run, const Night& other, bool on_evidence_only) {
  const std::vector<int> present = ranks_of(run);
  std::vector<int> expected = ranks_of(other.profile);
  if (other.accepted) {
    std::erase_if(expected, [&](int rank) {
      return std::ranges::binary_search(other.profile.incomplete_ranks(), rank);
    });
  }
  if (present.empty() || present == expected || !std::ranges::includes(expected, present)) return;
  std::vector<int> lost;
  std::ranges::set_difference(expected, present, std::back_inserter(lost));
  if (std::ranges::find_first_of(lost, run.ranks_left_out()) != lost.end()) return;

  const bool shows_more =
      std::max<std::size_t>(run.job_ranks(), present.back() + 1) > present.size();
  const bool works_alone = present.size() == 1 && other.profile.has_layout() && !run.has_layout();
  if (!shows_more && (on_evidence_only || run.shows_size() || works_alone)) return;

  run.mutable_ranks()->Assign(expected.begin(), expected.end());
  run.set_rank_count(expected.size());
  run.mutable_incomplete_ranks()->Add(lost.begin(), lost.end());
  std::ranges::sort(*run.mutable_incomplete_ranks());
  run.set_outcome(PARTIAL);
}

}  // namespace tracemill::history
