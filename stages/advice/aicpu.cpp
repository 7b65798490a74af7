// Operators that fell back to the AI CPU. Those that drive communication are of another kind.

#include <algorithm>
#include <string>
#include <vector>

#include "stages/advice/register.hpp"
#include "tracemill/ascend/efficiency.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

/// The time of these is a wait for data or for other ranks, which no other core would shorten.
bool waits_by_design(std::string_view type) {
  return type.find("GetNext") != std::string_view::npos || hccl::names_a_fused_operator(type);
}

class AicpuRule {
 public:
  explicit AicpuRule(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& analyses) { analysis_ = analyses[0]; }

  void take_operators(const Batch<OperatorEfficiency>& operators) {
    const std::vector<std::string>& needed = context_.options().list("ignore");
    const double least_call_ms = context_.options().real("least_call_us") / 1000;
    for (const OperatorEfficiency& kernels : operators) {
      if (kernels.kind != "aicpu" || waits_by_design(kernels.type.view()) ||
          std::ranges::count(needed, kernels.type.view()) > 0) {
        continue;
      }
      savings_.add(kernels, std::max(kernels.memory_ms.value_or(0), kernels.calls * least_call_ms));
    }
  }

  void finish() {
    const std::vector<Opportunity::Operator> operators = savings_.operators();
    if (operators.empty()) return;
    std::string advice =
        "An operator falls back when the AI Cores lack it for the data type, such as float64, "
        "int16, int64 or a complex one: cast its inputs to float32 or int32, or use an equivalent "
        "operator.";
    if (operators.front().type.find("Index") != std::string::npos) {
      advice = "Replace assignment through a mask by torch.where, and indexing by index_select. " +
               advice;
    }
    context_.emit(savings_.price(
        analysis_, {.kind = "aicpu",
                    .subject = "Operators on the AI CPU (" + savings_.leading_types() + ")",
                    .assumption = "If they ran on the vector cores at the memory's rate",
                    .advice = advice}));
  }

 private:
  Context& context_;
  AnalysisRecord analysis_;
  KernelSavings savings_;
};

}  // namespace

void register_aicpu_rule(Registry& registry) {
  registry.add<AicpuRule>("aicpu", Scope::job, "Prices the operators that fell back to the AI CPU.")
      .input("analysis", &AicpuRule::take_analysis, "from an `efficiency` stage")
      .input("operators", &AicpuRule::take_operators, "each rank's operators and shapes")
      .output<Opportunity>("one, or none")
      .option(
          {.name = "ignore", .kind = OptionKind::list, .help = "the types that have to stay there"})
      .option({.name = "least_call_us",
               .kind = OptionKind::real,
               .fallback = "5",
               .help = "what even the smallest call would take on the vector cores",
               .minimum = 0});
}

}  // namespace tracemill
