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

std::vector<int> steps_to_count(const RunProfile& profile) {
  std::vector<double> times;
  for (const Step& step : profile.steps()) times.push_back(time_ms(step));
  if (times.size() == 2 && std::abs(times[0] - times[1]) > odd_fraction_of_two * times[1])
    return {1};
  const double centre = median(times);
  const double reach = std::max(odd_deviations * robust_deviation(times), odd_fraction * centre);
  const auto is_odd = [&](double time) { return std::abs(time - centre) > reach; };

  // Odd steps that recur are part of the job's pace.
  const int last = profile.steps_size() - 1;
  const bool recur = last > 0 && std::count_if(times.begin() + 1, times.end() - 1, is_odd) > 1;
  std::vector<int> counted;
  for (int index = 0; index <= last; ++index) {
    const bool at_end = index == 0 || index == last;
    if (!is_odd(times[index]) || (recur && !at_end)) counted.push_back(index);
  }
  return counted;
}

constexpr std::size_t most_causes = 20;
constexpr double smallest_share_of_step = 0.0002;

Cause cause_of(const std::string& name, const OperatorCost& before, const OperatorCost& after) {
  Cause cause{.name = name, .baseline_calls = before.calls, .calls = after.calls};
  if (before.calls == 0) {
    cause.new_operator_ms = after.total_ms;
    return cause;
  }
  // Added calls are priced at the old time for a call, and the rest of the change is in that time.
  cause.baseline_call_ms = before.total_ms / before.calls;
  cause.more_calls_ms = (after.calls - before.calls) * cause.baseline_call_ms;
  cause.slower_calls_ms = after.total_ms - before.total_ms - cause.more_calls_ms;
  return cause;
}

}  // namespace

TypicalStep typical_step(const RunProfile& profile) {
  const std::vector<int> counted = steps_to_count(profile);
  const double share = 1.0 / static_cast<double>(counted.size());
  TypicalStep typical;
  for (int index = 0; index < profile.steps_size(); ++index) {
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
    OperatorCost sum;
    for (const int index : counted) {
      sum.calls += type.calls(index);
      sum.total_ms += type.total_ms(index);
    }
    if (sum.calls > 0) typical.operators[type.name()] = {sum.calls * share, sum.total_ms * share};
  }
  return typical;
}

TypicalStep midpoint(const TypicalStep& a, const TypicalStep& b) {
  // A run that recorded no operators must not halve the other's.
  const double operator_share = a.operators.empty() || b.operators.empty() ? 1 : 0.5;
  TypicalStep middle;
  for (const TypicalStep* side : {&a, &b}) {
    middle.parts.add(side->parts, 0.5);
    for (const auto& [name, cost] : side->operators) {
      middle.operators[name].calls += cost.calls * operator_share;
      middle.operators[name].total_ms += cost.total_ms * operator_share;
    }
  }
  return middle;
}

std::vector<Cause> find_causes(const TypicalStep& before, const TypicalStep& after) {
  if (before.operators.empty() || after.operators.empty()) return {};
  std::map<std::string, std::pair<OperatorCost, OperatorCost>> costs;
  for (const auto& [name, cost] : before.operators) costs[name].first = cost;
  for (const auto& [name, cost] : after.operators) costs[name].second = cost;

  const auto size_of = [](const Cause& cause) { return std::abs(cause.change_ms()); };
  std::vector<Cause> causes;
  for (const auto& [name, sides] : costs) {
    Cause cause = cause_of(name, sides.first, sides.second);
    if (size_of(cause) >= smallest_share_of_step * before.time_ms()) {
      causes.push_back(std::move(cause));
    }
  }
  std::ranges::stable_sort(causes, std::greater(), size_of);
  if (causes.size() > most_causes) causes.resize(most_causes);
  return causes;
}

}  // namespace tracemill::history
