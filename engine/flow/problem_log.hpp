#pragma once

#include <map>
#include <mutex>
#include <span>
#include <tuple>
#include <vector>

#include "tracemill/problem.hpp"

namespace tracemill::engine {

/// Counts problems by file, kind and stage. What it keeps does not depend on the order in which
/// they were added. Thread-safe.
class ProblemLog {
 public:
  void add(Problem problem);
  /// Damage first.
  std::vector<Problem> problems() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::tuple<bool, std::string, std::string, std::string>, Problem> counters_;
};

bool has_damage(std::span<const Problem> problems);

}  // namespace tracemill::engine
