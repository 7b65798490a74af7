// Products and convolutions far below the rate that the same rank reaches with its best shapes.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "stages/advice/register.hpp"
#include "tracemill/ascend/efficiency.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/statistics.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// The best shapes are the fastest that do this share of the arithmetic between them.
constexpr double best_shapes_percent = 10;

/// The first two inputs' inner axis that the cube units load slowly, if there is one.
std::string alignment_advice(const OperatorEfficiency& kernels) {
  // They load rows of 512 bytes. The speed goes by the data type, and is below 1 for 32 bits.
  const auto row = static_cast<std::int64_t>(256 * std::max(kernels.speed, 0.5));
  std::vector<std::string_view> tensors = split(kernels.input_shapes.view(), ';');
  tensors.resize(2);
  for (const std::string_view tensor : tensors) {
    const std::int64_t axis = parse_integer(tensor.substr(tensor.rfind(',') + 1)).value_or(0);
    if (axis > row && axis % row != 0) {
      return "The inner axis of " + with_thousands(axis) +
             " is not a multiple of 512 bytes, which slows the cube units' loads: pad it to " +
             with_thousands((axis / row + 1) * row) +
             ", or store the matrix transposed or in FRACTAL_NZ.";
    }
  }
  return "Give each call more rows, by a larger micro-batch or by merging products that share an "
         "input, keep inner axes multiples of 512 bytes, and try the weights in FRACTAL_NZ.";
}

class SlowMatrixRule {
 public:
  explicit SlowMatrixRule(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& analyses) { analysis_ = analyses[0]; }

  void take_operators(const Batch<OperatorEfficiency>& operators) {
    for (const OperatorEfficiency& kernels : operators) {
      if (!of_rank_.empty() && of_rank_.back().rank != kernels.rank) judge_rank();
      if (kernels.tflops) of_rank_.push_back(kernels);
    }
  }

  void finish() {
    judge_rank();
    if (!worst_.tflops) return;
    const auto rounded = [](double tflops) { return std::to_string(std::lround(tflops)); };
    const std::string shapes(worst_.input_shapes.view());
    context_.emit(savings_.price(
        analysis_,
        {.kind = "slow_matrix",
         .subject = "Matrix kernels far below the best shapes' rate, above all " +
                    std::string(worst_.type.view()) + (shapes.empty() ? "" : " on " + shapes) +
                    " (" + rounded(*worst_.tflops) + " against " + rounded(worst_best_tflops_) +
                    " TFLOP/s),",
         .assumption = "If they reached that rate, as far as the memory allows",
         .advice = worst_.arithmetic == "convolution"
                       ? "The cube units work on 16 channels at a time: make the channel counts "
                         "multiples of 16, avoid small groups, and raise the batch size."
                       : alignment_advice(worst_)}));
  }

 private:
  /// In 16-bit terms; 0 if the rank has no such kernels.
  double best_tflops(std::string_view arithmetic) const {
    std::vector<Weighted> rates;
    for (const OperatorEfficiency& kernels : of_rank_) {
      if (kernels.arithmetic != arithmetic || kernels.peak_pct.value_or(0) > 100) continue;
      rates.push_back({*kernels.tflops / kernels.speed, *kernels.flops / kernels.speed});
    }
    return weighted_percentile(std::move(rates), 100 - best_shapes_percent);
  }

  // Each rank is held to its own best, so that a slow chip is not taken for slow shapes. Attention
  // and kernels fused with a collective do too much else for any product to be their measure.
  void judge_rank() {
    const double best_product = best_tflops("product");
    const double best_convolution = best_tflops("convolution");
    for (const OperatorEfficiency& kernels : of_rank_) {
      if (kernels.arithmetic == "product" || kernels.arithmetic == "grouped_product") {
        judge(kernels, best_product * kernels.speed);
      } else if (kernels.arithmetic == "convolution") {
        judge(kernels, best_convolution * kernels.speed);
      }
    }
    of_rank_.clear();
  }

  void judge(const OperatorEfficiency& kernels, double best_tflops) {
    const Options& options = context_.options();
    if (!(best_tflops > 0) || 1000 * kernels.ms < options.real("least_call_us") * kernels.calls) {
      return;
    }
    const double new_ms =
        std::max(kernels.ms * *kernels.tflops / best_tflops, kernels.memory_ms.value_or(0));
    if (new_ms >= options.real("below") * kernels.ms) return;
    savings_.add(kernels, new_ms);
    if (kernels.ms - new_ms <= worst_saved_ms_) return;
    worst_ = kernels;
    worst_saved_ms_ = kernels.ms - new_ms;
    worst_best_tflops_ = best_tflops;
  }

  Context& context_;
  AnalysisRecord analysis_;
  std::vector<OperatorEfficiency> of_rank_;
  KernelSavings savings_;
  OperatorEfficiency worst_;
  double worst_saved_ms_ = 0;
  double worst_best_tflops_ = 0;
};

}  // namespace

void register_slow_matrix_rule(Registry& registry) {
  registry
      .add<SlowMatrixRule>("slow_matrix", Scope::job,
                           "Prices the matrix kernels that are far below the best shapes' rate.")
      .input("analysis", &SlowMatrixRule::take_analysis, "from an `efficiency` stage")
      .input("operators", &SlowMatrixRule::take_operators, "by rank")
      .output<Opportunity>("one, or none")
      .option({.name = "below",
               .kind = OptionKind::real,
               .fallback = "0.55",
               .help = "a shape is slow under this share of the rate that it could reach",
               .minimum = 0})
      .option({.name = "least_call_us",
               .kind = OptionKind::real,
               .fallback = "50",
               .help = "shorter calls are mostly start-up, and are not judged",
               .minimum = 0});
}

}  // namespace tracemill
