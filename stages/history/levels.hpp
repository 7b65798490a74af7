// A job's history as levels of step time, with the changes between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stages/history/trends.hpp"

namespace tracemill::history {

bool has_finding(const Night& night, const std::string& kind);

/// Whether night `index` may speak for the job's usual pace: it has all its ranks, and no kind of
/// finding that most nights around it lack.
bool is_sound(const Nights& nights, std::size_t index);

/// A level is a run of nights at one pace. Nights that leave it, by their own verdicts, form the
/// next level once there are enough of them, and are passed over if the job returns before that.
class Levels {
 public:
  /// A slowdown that has neither ended nor been accepted.
  struct Rise {
    Nights before;
    const Night* first = nullptr;
  };

  explicit Levels(double threshold_pct) : threshold_pct_(threshold_pct) {}

  /// `night` has been judged, is later than the others, and outlives this object.
  void add(const Night& night);

  bool empty() const { return levels_.empty(); }
  /// The latest nights of the present level. This and the rest need a night to have been added.
  Nights baseline() const;
  /// The latest nights at the pace of the very last, be that a level yet or not.
  Nights present() const;
  /// How far each recent night is from the others at its pace.
  std::vector<double> residuals_ms() const;
  /// The oldest.
  std::optional<Rise> standing() const;
  /// All nights since the level that was last accepted began.
  const Nights& since_acceptance() const { return since_acceptance_; }

 private:
  struct Level {
    Nights steady;
    Nights all;  // with those that left and returned
  };

  bool continues_departure(const Night& night) const;
  bool is_above(const Nights& before) const;
  void end_departure(bool as_new_level);

  double threshold_pct_;
  std::vector<Level> levels_;
  Nights departure_;  // those that have left the last level, up to the very last night
  std::vector<Rise> rises_;
  Nights since_acceptance_;
};

}  // namespace tracemill::history
