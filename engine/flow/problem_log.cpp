#include "engine/flow/problem_log.hpp"

#include <algorithm>

namespace tracemill::engine {

void ProblemLog::add(Problem problem) {
  const auto rank = [](const Problem& p) {
    return std::tie(p.place.line, p.place.byte, p.message);
  };
  const std::lock_guard lock(mutex_);
  const auto [counter, is_new] = counters_.try_emplace(
      {problem.severity == Severity::note, problem.place.file, problem.code, problem.stage},
      problem);
  if (is_new) return;
  Problem& first = counter->second;
  const std::uint64_t count = first.count + problem.count;
  if (rank(problem) < rank(first)) first = std::move(problem);
  first.count = count;
}

std::vector<Problem> ProblemLog::problems() const {
  const std::lock_guard lock(mutex_);
  std::vector<Problem> all;
  all.reserve(counters_.size());
  for (const auto& [key, problem] : counters_) all.push_back(problem);
  return all;
}

bool has_damage(std::span<const Problem> problems) {
  return std::ranges::count(problems, Severity::damage, &Problem::severity) > 0;
}

}  // namespace tracemill::engine
