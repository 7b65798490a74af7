// Answers "what would the step be, if..." by replaying the job.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "stages/diagnosis/causes/cause.hpp"
#include "stages/diagnosis/replay/link_repair.hpp"

namespace tracemill::diagnosis {

/// For each cause, whether it is fixed.
using Fixes = std::vector<bool>;
/// As Context::parallel_for.
using ParallelFor = std::function<void(std::size_t, const std::function<void(std::size_t)>&)>;

class WhatIf {
 public:
  WhatIf(const Replayer& replay, std::span<const Cause> causes);

  /// What counts as fixed before anything is.
  Fixes as_observed() const;
  Scenario scenario_with(const Fixes& fixed) const;
  /// Remembers its answers.
  std::vector<Outcome> outcomes_with(std::span<const Fixes> all, const ParallelFor& parallel_for);

 private:
  const Observation& seen_;
  const Replayer& replay_;
  std::span<const Cause> causes_;
  std::optional<LinkRepair> link_repair_;  // if a link is among the causes
  std::map<Fixes, Outcome> outcomes_;
};

/// Sets each cause's costs by replaying the job twice: without that cause, and with it alone. Puts
/// those worth reporting first, the costliest in front, and returns how many they are.
std::size_t price(const Replayer& replay, const ParallelFor& parallel_for,
                  std::vector<Cause>& causes);

}  // namespace tracemill::diagnosis
