// Answers "what would the step be, if..." by replaying the job.
#pragma once

#include <map>
#include <vector>

#include "stages/diagnosis/causes/cause.hpp"
#include "stages/diagnosis/replay/link_repair.hpp"

namespace tracemill::diagnosis {

class WhatIf {
 public:
  WhatIf(const Observation& seen, const Dependencies& dependencies, std::span<const Cause> causes)
      : seen_(seen), dependencies_(dependencies), causes_(causes), link_repair_(seen) {}

  /// What counts as fixed before anything is.
  std::vector<bool> as_observed() const;
  /// `fixed` has an entry for each cause.
  Scenario scenario_with(const std::vector<bool>& fixed) const;
  /// Remembers its answers.
  Outcome outcome_with(const std::vector<bool>& fixed);

 private:
  const Observation& seen_;
  const Dependencies& dependencies_;
  std::span<const Cause> causes_;
  LinkRepair link_repair_;
  std::map<std::vector<bool>, Outcome> outcomes_;
};

/// Sets each cause's costs by replaying the job twice: without that cause, and with it alone. Puts
/// those worth reporting first, the costliest in front, and returns how many they are.
std::size_t price(const Observation& seen, const Dependencies& dependencies,
                  std::vector<Cause>& causes);

}  // namespace tracemill::diagnosis
