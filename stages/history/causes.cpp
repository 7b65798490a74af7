#include "stages/history/causes.hpp"

#include <algorithm>
#include <cmath>

namespace tracemill::history {
namespace {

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
