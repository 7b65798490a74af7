// Runs of vector kernels that each pass a whole tensor through the memory, where one could do.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "stages/advice/register.hpp"
#include "tracemill/ascend/efficiency.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

using RunTypes = std::vector<std::string>;

/// Names the ready-made operator, where the types give away what the run computes.
std::string fusion_advice(const RunTypes& types) {
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(types, [&](const auto& type) { return type.starts_with(start); });
  };
  std::string advice;
  const bool has_exponential = std::ranges::count(types, "Exp") > 0;  // not Expand
  if ((has_exponential && (has("ReduceSum") || has("RealDiv"))) || has("LogSoftmax")) {
    advice =
        "This looks like a softmax or a cross-entropy: torch_npu.npu_cross_entropy_loss does "
        "the loss in one kernel, where a rank has the whole vocabulary. ";
  } else if (has("Softmax")) {
    advice =
        "If this is attention, use torch_npu.npu_fusion_attention, or else "
        "npu_scaled_masked_softmax. ";
  } else if (has("Rsqrt") || (has("ReduceMean") && (has("Pow") || has("Square")))) {
    advice = "This looks like an RMSNorm: use torch_npu.npu_rms_norm. ";
  } else if (has("Sqrt") && (has("Addcdiv") || has("Addcmul") || has("Lerp"))) {
    advice =
        "This looks like an optimizer's update: use torch_npu.optim.NpuFusedAdamW or its kin. ";
  } else if ((has("Swish") || has("Silu")) && has("Mul")) {
    advice = "This looks like SwiGLU: use torch_npu.npu_swiglu. ";
  }
  return advice + (advice.empty() ? "Replace" : "Otherwise replace") +
         " the run by a fused operator of the framework, let the graph compiler fuse it "
         "(jit_level O1 in MindSpore), or write one in Ascend C.";
}

class MemoryBoundRule {
 public:
  explicit MemoryBoundRule(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& analyses) { analysis_ = analyses[0]; }

  void take_digests(const Batch<DigestRecord>& digests) {
    if (!analysis_.analysis) return;
    for (const DigestRecord& digest : digests) {
      for (const VectorRun& run : vector_runs(digest, analysis_)) {
        if (is_candidate(run)) add(DigestView(digest).rank(), run);
      }
    }
  }

  void finish() {
    for (const auto& [types, candidate] : candidates_) {
      const std::string subject = "Runs of " + std::to_string(std::lround(candidate.kernels)) +
                                  " vector kernels (" + candidate.savings.leading_types() +
                                  ") on tensors of " + candidate.shape;
      context_.emit(candidate.savings.price(
          analysis_, {.kind = "memory_bound",
                      .subject = subject,
                      .assumption = "If one fused kernel took as long as the longest of a run",
                      .advice = fusion_advice(types)}));
    }
  }

 private:
  struct Candidate {
    KernelSavings savings;
    // On the rank where it takes longest.
    double ms = 0;
    double kernels = 0;
    std::string shape;
  };

  bool is_candidate(const VectorRun& run) const {
    const Options& options = context_.options();
    return run.ms > 0 && run.kernels >= static_cast<double>(options.integer("least_kernels")) &&
           run.memory_ms.value_or(run.ms) >= options.real("least_memory_share") * run.ms;
  }

  void add(int rank, const VectorRun& run) {
    RunTypes types;
    types.reserve(run.members.size());
    for (const Opportunity::Operator& member : run.members) types.push_back(member.type);
    Candidate& candidate = candidates_[types];
    for (Opportunity::Operator member : run.members) {
      member.ms *= run.alone_ms / run.ms;
      candidate.savings.add(rank, member, member.ms * (1 - run.longest_ms / run.ms));
    }
    if (run.ms <= candidate.ms) return;
    const std::string& shapes =
        std::ranges::max_element(run.members, {}, &Opportunity::Operator::ms)->input_shapes;
    candidate.ms = run.ms;
    candidate.kernels = run.kernels;
    candidate.shape = shapes.substr(0, shapes.find(';'));
  }

  Context& context_;
  AnalysisRecord analysis_;
  std::map<RunTypes, Candidate> candidates_;
};

}  // namespace

void register_memory_bound_rule(Registry& registry) {
  registry
      .add<MemoryBoundRule>("memory_bound", Scope::job,
                            "Prices the fusing of adjacent vector kernels on tensors of one size.")
      .input("analysis", &MemoryBoundRule::take_analysis, "from an `efficiency` stage")
      .input("digests", &MemoryBoundRule::take_digests, "a digest for each rank")
      .output<Opportunity>("one for each run that is worth fusing")
      .option({.name = "least_kernels",
               .kind = OptionKind::integer,
               .fallback = "2",
               .help = "the shortest run to consider",
               .minimum = 2})
      .option({.name = "least_memory_share",
               .kind = OptionKind::real,
               .fallback = "0.25",
               .help = "the share of the memory's rate that a run must reach to be limited by it",
               .minimum = 0});
}

}  // namespace tracemill
