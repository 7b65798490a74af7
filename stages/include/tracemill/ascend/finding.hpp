// What any stage can say about a job. Wire it to the stage `assessment`, and it reaches the
// console, summary.json and the report. Times are milliseconds of the mean step.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tracemill/record.hpp"

namespace tracemill {

/// A fault. A job that has one is assessed as `faults`.
struct Finding {
  std::string kind;        // such as slow_compute
  std::vector<int> ranks;  // only for a lasting property of theirs, or a pause that they did have
  double cost_ms = 0;      // what fixing it alone would save
  std::string message;
  std::string advice;

  // These may be left out.
  std::vector<std::string> hosts;      // those that the ranks fill
  std::vector<std::string> operators;  // the types responsible
  double unmasked_cost_ms = 0;         // its cost once the other findings are fixed
  std::optional<std::int64_t> worst_step;

  static RecordType describe();
};

/// What the job would gain from a change of its own, though no rank is at fault. One that saves
/// under 1% of the step is not shown.
struct Opportunity {
  struct Operator {
    std::string type;
    std::string input_shapes;
    double ms = 0;
  };

  std::string kind;  // such as memory_bound
  std::vector<int> ranks;
  double cost_ms = 0;    // the time that goes to it, on those ranks
  double saving_ms = 0;  // what the step would gain: see AnalysisView::saving_ms
  std::string message;   // states what the saving assumes
  std::string advice;
  std::vector<Operator> operators;  // costliest first

  static RecordType describe();
};

}  // namespace tracemill
