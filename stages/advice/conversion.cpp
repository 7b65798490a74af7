// Kernels that change only a tensor's type, layout or place.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "stages/advice/register.hpp"
#include "tracemill/ascend/efficiency.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

const char* remedy_for_conversion(std::string_view type) {
  if (type == "Cast") {
    return "Cast: keep neighbouring operators in one data type, and drop the .float() around "
           "those that accumulate in 32 bits anyway.";
  }
  if (type.starts_with("TransData")) {
    return "TransData converts to and from the cube units' private formats: convert weights once "
           "(torch_npu.npu_format_cast), or try torch.npu.config.allow_internal_format = False.";
  }
  if (type.starts_with("Transpose")) {
    return "Transpose: keep one layout throughout, and give fused attention the input_layout that "
           "the tensors already have.";
  }
  return "Copies come from clone(), contiguous() and writes through views: avoid strided views of "
         "large tensors.";
}

class ConversionRule {
 public:
  explicit ConversionRule(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& analyses) { analysis_ = analyses[0]; }

  void take_operators(const Batch<OperatorEfficiency>& operators) {
    const std::vector<std::string>& needed = context_.options().list("ignore");
    for (const OperatorEfficiency& kernels : operators) {
      if (kernels.kind == "conversion" && std::ranges::count(needed, kernels.type.view()) == 0) {
        savings_.add(kernels, 0);
      }
    }
  }

  void finish() {
    context_.emit(savings_.price(
        analysis_, {.kind = "conversion",
                    .subject = "Conversions and copies (" + savings_.leading_types() + ")",
                    .assumption = "If all of them were gone",
                    .advice = advice()}));
  }

 private:
  /// The remedies that bear on a tenth of the time or more, the weightiest first.
  std::string advice() const {
    std::map<std::string, double> ms_by_remedy;
    double total_ms = 0;
    for (const Opportunity::Operator& kernels : savings_.operators()) {
      ms_by_remedy[remedy_for_conversion(kernels.type)] += kernels.ms;
      total_ms += kernels.ms;
    }
    std::vector<std::string> remedies;
    for (const auto& [remedy, ms] : ms_by_remedy) {
      if (ms >= total_ms / 10) remedies.push_back(remedy);
    }
    std::ranges::stable_sort(remedies, {}, [&](const auto& one) { return -ms_by_remedy[one]; });
    return join(remedies, " ");
  }

  Context& context_;
  AnalysisRecord analysis_;
  KernelSavings savings_;
};

}  // namespace

void register_conversion_rule(Registry& registry) {
  registry
      .add<ConversionRule>("conversion", Scope::job,
                           "Prices the casts, changes of format, transpositions and copies.")
      .input("analysis", &ConversionRule::take_analysis, "from an `efficiency` stage")
      .input("operators", &ConversionRule::take_operators, "each rank's operators and shapes")
      .output<Opportunity>("one, or none")
      .option({.name = "ignore",
               .kind = OptionKind::list,
               .help = "the types that the job cannot do without"});
}

}  // namespace tracemill
