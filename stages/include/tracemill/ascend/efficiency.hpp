// How well a job's kernels use the chip, and the pricing of a change to them. Times are
// milliseconds of a rank's mean step. Each `analysis` here is the output of the stage `efficiency`.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tracemill/ascend/analysis.hpp"
#include "tracemill/ascend/digest.hpp"
#include "tracemill/ascend/finding.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

/// One rank's calls of one operator at one shape, in a step. What nothing gives is empty.
struct OperatorEfficiency {
  int rank = 0;
  Symbol type;
  Symbol input_shapes;  // empty also for the rest of a type, beyond the costliest shapes
  Symbol input_types;
  Symbol kind;        // a KernelKind
  Symbol arithmetic;  // an Arithmetic
  double calls = 0;
  double ms = 0;
  double alone_ms = 0;  // while no other kernel ran, so all that a faster one could gain

  std::optional<double> flops;
  Symbol flops_from;  // a FlopsBasis
  std::optional<double> executed_flops;
  std::optional<double> bytes;
  double speed = 1;  // as in KernelWork

  std::optional<double> tflops;
  std::optional<double> peak_pct;
  std::optional<double> gb_s;
  std::optional<double> memory_ms;  // what its bytes take at the memory's rate
  Symbol bound;                     // arithmetic, memory or neither

  static RecordType describe();
};

/// Adjacent vector kernels on tensors of one size, wherever a rank runs those types in that order.
struct VectorRun {
  std::vector<Opportunity::Operator> members;  // a type each, in order
  double kernels = 0;                          // in one run
  double ms = 0;
  double alone_ms = 0;
  double longest_ms = 0;            // the part of `ms` that goes to each run's longest kernel
  std::optional<double> memory_ms;  // what its bytes take at the memory's rate
};

/// The costliest few dozen.
std::vector<VectorRun> vector_runs(const DigestRecord& digest, const AnalysisRecord& analysis);

/// Gathers what a change would take off some kernels, and turns that into an opportunity.
class KernelSavings {
 public:
  void add(int rank, const Opportunity::Operator& kernels, double saved_ms);
  /// They would take `new_ms`, and gain only for the time in which they ran alone.
  void add(const OperatorEfficiency& kernels, double new_ms);

  /// Over all ranks, costliest first.
  std::vector<Opportunity::Operator> operators() const;
  /// "Cast, TransData and others"
  std::string leading_types() const;

  struct Words {
    std::string kind;
    std::string subject;     // "Conversions", which "take 12 ms a step on rank 3"
    std::string assumption;  // "If they were gone", then "the step would be 9 ms shorter"
    std::string advice;
  };

  /// Replays the job with the change. A rank without a kernel table is taken to be like the others
  /// of its pipeline stage. Gives one opportunity, or none if it would save under 1% of the step.
  std::vector<Opportunity> price(const AnalysisRecord& analysis, const Words& words) const;

 private:
  struct RankSaving {
    double ms = 0;
    double saved_ms = 0;
    std::vector<std::pair<std::size_t, double>> operator_ms;  // by number in `numbers_`
  };

  std::vector<Opportunity::Operator> mean_operators(const std::vector<int>& ranks) const;

  std::map<std::pair<std::string, std::string>, std::size_t> numbers_;  // by type and shapes
  std::map<int, RankSaving> ranks_;
};

}  // namespace tracemill
