#include "stages/history/typical_step.hpp"

#include <algorithm>
#include <cmath>

#include "tracemill/statistics.hpp"

namespace tracemill::history {
namespace {

// A step is odd if it is this far from the median by both measures.
constexpr double odd_deviations = 5;
constexpr double odd_fraction = 0.03;
/// Two steps show no spread, so the first must differ by more to be taken for warm-up.
constexpr double odd_fraction_of_two = 0.08;

bool is_long_pass(const Step& step) {
  return step.pass() == "prefill" || step.pass() == "long";
}

/// Indexes into the run's steps.
std::vector<int> steps_of(const RunProfile& profile, Passes passes) {
  const bool is_split = !name_of_long_passes(profile).empty();
  std::vector<int> chosen;
  for (int index = 0; index < profile.steps_size(); ++index) {
    if (!is_split || is_long_pass(profile.steps(index)) == (passes == Passes::long_ones)) {
      chosen.push_back(index);
    }
  }
  return chosen;
}

std::vector<int> steps_to_count(const RunProfile& profile, const std::vector<int>& chosen) {
  std::vector<double> times;
  times.reserve(chosen.size());
  for (const int index : chosen) times.push_back(time_ms(profile.steps(index)));
  if (times.size() == 2 && std::abs(times[0] - times[1]) > odd_fraction_of_two * times[1])
    return {chosen[1]};
  const double centre = median(times);
  const double reach = std::max(odd_deviations * robust_deviation(times), odd_fraction * centre);
  const auto is_odd = [&](double time) { return std::abs(time - centre) > reach; };

  // Odd steps that recur are part of the job's pace.
  const int last = static_cast<int>(chosen.size()) - 1;
  const bool recur = last > 0 && std::count_if(times.begin() + 1, times.end() - 1, is_odd) > 1;
  std::vector<int> counted;
  for (int index = 0; index <= last; ++index) {
    const bool at_end = index == 0 || index == last;
    if (!is_odd(times[index]) || (recur && !at_end)) counted.push_back(chosen[index]);
  }
  return counted;
}

Costs costs_of(const google::protobuf::RepeatedPtrField<Cost>& stored) {
  Costs costs;
  for (const Cost& cost : stored) costs[{cost.name(), cost.detail()}] = {cost.calls(), cost.ms()};
  return costs;
}

/// Of each type of operator, over all the steps.
Costs mean_costs(const RunProfile& profile) {
  Costs costs;
  for (const OperatorType& type : profile.operator_types()) {
    costs[{type.name()}] = {mean(as_reals(type.calls())), mean(as_reals(type.total_ms()))};
  }
  return costs;
}

/// A run that recorded nothing of the kind must not halve the other's.
Costs halfway(const Costs& a, const Costs& b) {
  const double share = a.empty() || b.empty() ? 1 : 0.5;
  Costs middle;
  for (const Costs* side : {&a, &b}) {
    for (const auto& [item, cost] : *side) {
      middle[item].calls += cost.calls * share;
      middle[item].ms += cost.ms * share;
    }
  }
  return middle;
}

Causes causes_between(const Costs& before, const Costs& after, double smallest_ms) {
  if (before.empty() || after.empty()) return {};
  std::map<Item, Cause> by_item;
  for (const auto& [item, cost] : before) by_item[item].before = cost;
  for (const auto& [item, cost] : after) by_item[item].after = cost;

  const auto size_of = [](const Cause& cause) { return std::abs(cause.change_ms()); };
  Causes causes;
  for (auto& [item, cause] : by_item) {
    cause.item = item;
    if (size_of(cause) >= smallest_ms) causes.push_back(std::move(cause));
  }
  std::ranges::stable_sort(causes, std::greater(), size_of);
  return causes;
}

/// By type, the time of the shapes that are too many to list.
std::map<std::string, double> unlisted_ms(const TypicalStep& step) {
  std::map<std::string, double> times;
  for (const auto& [item, cost] : step.operators) times[item.name] = cost.ms;
  for (const auto& [item, cost] : step.shapes) times[item.name] -= cost.ms;
  return times;
}

Causes shapes_between(const TypicalStep& before, const TypicalStep& after, double smallest_ms) {
  Causes causes = causes_between(before.shapes, after.shapes, smallest_ms);
  auto unlisted_before = unlisted_ms(before);
  auto unlisted_after = unlisted_ms(after);
  // A shape that one side does not list is new or gone only if it cannot be among the unlisted.
  std::erase_if(causes, [&](const Cause& cause) {
    const std::string& type = cause.item.name;
    return (cause.before.calls == 0 && cause.after.ms < 2 * unlisted_before[type]) ||
           (cause.after.calls == 0 && cause.before.ms < 2 * unlisted_after[type]);
  });
  return causes;
}

}  // namespace

std::string_view name_of_long_passes(const RunProfile& profile) {
  const auto found = std::ranges::find_if(profile.steps(), is_long_pass);
  if (found == profile.steps().end() || std::ranges::all_of(profile.steps(), is_long_pass))
    return {};
  return found->pass();
}

TypicalStep typical_step(const RunProfile& profile, Passes passes) {
  const std::vector<int> chosen = steps_of(profile, passes);
  const std::vector<int> counted = steps_to_count(profile, chosen);
  const double share = 1.0 / static_cast<double>(counted.size());
  TypicalStep typical;
  for (const int index : chosen) {
    const Step& step = profile.steps(index);
    if (!std::ranges::binary_search(counted, index)) {
      typical.left_out.push_back(step);
      continue;
    }
    typical.times_ms.push_back(time_ms(step));
    typical.parts.add(
        {step.compute_ms(), step.communication_ms(), step.waiting_ms(), step.idle_ms()}, share);
  }
  for (const OperatorType& type : profile.operator_types()) {
    ItemCost sum;
    for (const int index : counted) {
      sum.calls += type.calls(index);
      sum.ms += type.total_ms(index);
    }
    if (sum.calls > 0) typical.operators[{type.name()}] = {sum.calls * share, sum.ms * share};
  }
  // A shape has its share of the whole capture, and not of one sort of pass.
  const Costs types =
      std::ssize(chosen) == profile.steps_size() ? typical.operators : mean_costs(profile);
  for (const Shape& shape : profile.shapes()) {
    const auto type = types.find({shape.type()});
    if (type == types.end()) continue;
    typical.shapes[{shape.type(), shape.input_shapes(), shape.input_types()}] = {
        type->second.calls * shape.call_share(), type->second.ms * shape.time_share()};
  }
  typical.collectives = costs_of(profile.collectives());
  typical.host_gaps = costs_of(profile.host_gaps());
  return typical;
}

TypicalStep median_step(std::span<const Night* const> nights, Passes passes) {
  std::vector<const Night*> sorted(nights.begin(), nights.end());
  std::ranges::stable_sort(sorted, {}, [passes](const Night* night) {
    return passes == Passes::short_ones ? *night->step_time_ms
                                        : typical_step(night->profile, passes).time_ms();
  });
  TypicalStep upper = typical_step(sorted[sorted.size() / 2]->profile, passes);
  if (sorted.size() % 2 == 1) return upper;
  const TypicalStep lower = typical_step(sorted[sorted.size() / 2 - 1]->profile, passes);
  TypicalStep middle{.operators = halfway(lower.operators, upper.operators),
                     .shapes = halfway(lower.shapes, upper.shapes),
                     .collectives = halfway(lower.collectives, upper.collectives),
                     .host_gaps = halfway(lower.host_gaps, upper.host_gaps)};
  middle.parts.add(lower.parts, 0.5);
  middle.parts.add(upper.parts, 0.5);
  return middle;
}

Change difference(const TypicalStep& before, const TypicalStep& after) {
  constexpr double smallest_share_of_step = 0.0002;
  const double smallest_ms = smallest_share_of_step * before.time_ms();
  Change change{.baseline = before.parts,
                .parts = after.parts,
                .causes = causes_between(before.operators, after.operators, smallest_ms),
                .shapes = shapes_between(before, after, smallest_ms),
                .collectives = causes_between(before.collectives, after.collectives, smallest_ms),
                .host_gaps = causes_between(before.host_gaps, after.host_gaps, smallest_ms)};
  change.parts.add(before.parts, -1);
  return change;
}

}  // namespace tracemill::history
