// A rule of advice: what the step would gain if its 32-bit matrix kernels ran in 16 bits.
#include <algorithm>

#include "tracemill/ascend/efficiency.hpp"
#include "tracemill/plugin.hpp"

namespace {

using namespace tracemill;

class Float32Products {
 public:
  explicit Float32Products(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& analyses) { analysis_ = analyses[0]; }

  void take_operators(const Batch<OperatorEfficiency>& operators) {
    for (const OperatorEfficiency& kernels : operators) {
      if (kernels.kind != "matrix" || kernels.speed >= 1) continue;
      // The arithmetic speeds up as the cube units do, but the traffic only halves.
      const double new_ms = std::max(kernels.ms * kernels.speed, kernels.memory_ms.value_or(0) / 2);
      savings_.add(kernels, new_ms);
    }
  }

  // `price` replays the job, so kernels that nobody waits for save nothing.
  void finish() {
    context_.emit(savings_.price(
        analysis_, {.kind = "float32_products",
                    .subject = "Matrix kernels in 32 bits (" + savings_.leading_types() + ")",
                    .assumption = "If they reached the same share of the 16-bit peak",
                    .advice = "Use mixed precision, if the model's accuracy allows."}));
  }

 private:
  Context& context_;
  AnalysisRecord analysis_;
  KernelSavings savings_;
};

void register_stages(Registry& registry) {
  registry
      .add<Float32Products>("float32_products", Scope::job,
                            "Prices the running of 32-bit matrix kernels in 16 bits.")
      .input("analysis", &Float32Products::take_analysis, "from an `efficiency` stage")
      .input("operators", &Float32Products::take_operators, "each rank's operators and shapes")
      .output<Opportunity>("one, or none");
}

}  // namespace

TRACEMILL_PLUGIN(register_stages)
