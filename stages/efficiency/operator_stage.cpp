#include "stages/digest/digest_record.hpp"
#include "stages/efficiency/rates.hpp"
#include "stages/efficiency/register.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

class OperatorEfficiencyStage {
 public:
  explicit OperatorEfficiencyStage(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& analyses) { analysis_ = analyses[0].analysis; }

  void take_digests(const Batch<DigestRecord>& digests) {
    if (!analysis_) return;
    for (const DigestRecord& record : digests) {
      const digest::Digest& digest = *record.digest;
      const analysis::RankEfficiency* limits =
          efficiency::entry_of(analysis_->efficiency().ranks(), digest.identity().rank());
      const double steps = efficiency::steps_spanned(digest, *analysis_);
      if (limits == nullptr || !(steps > 0)) continue;
      context_.emit(efficiency::operator_rates(digest, steps, *limits, context_.symbols()));
    }
  }

 private:
  Context& context_;
  std::shared_ptr<const analysis::JobAnalysis> analysis_;
};

}  // namespace

RecordType OperatorEfficiency::describe() {
  using Row = OperatorEfficiency;
  return Describe<Row>("operator_efficiency")
      .column("rank", &Row::rank)
      .column("type", &Row::type)
      .column("input_shapes", &Row::input_shapes, "empty also for the rest of a type's shapes")
      .column("input_types", &Row::input_types)
      .column("kind", &Row::kind, "matrix, vector, conversion, aicpu or other")
      .column("arithmetic", &Row::arithmetic, "what a matrix kernel does, such as product")
      .column("calls", &Row::calls, "in a step, like the times, FLOPs and bytes")
      .column("ms", &Row::ms)
      .column("alone_ms", &Row::alone_ms, "while no other kernel ran")
      .column("flops", &Row::flops, "of the cube units")
      .column("flops_from", &Row::flops_from, "shapes, counters or at_most")
      .column("executed_flops", &Row::executed_flops, "by the counters, padding included")
      .column("bytes", &Row::bytes, "if each tensor is read or written once")
      .column("speed", &Row::speed, "the peak for its data type, over the 16-bit one")
      .column("tflops", &Row::tflops, "achieved")
      .column("peak_pct", &Row::peak_pct, "of the peak for its data type")
      .column("gb_s", &Row::gb_s, "achieved")
      .column("memory_ms", &Row::memory_ms, "what its bytes take at the memory's rate")
      .column("bound", &Row::bound, "arithmetic, memory or neither");
}

void register_operator_efficiency(Registry& registry) {
  registry
      .add<OperatorEfficiencyStage>(
          "operator_efficiency", Scope::job,
          "Gives each operator and shape its FLOPs, bytes, rates and what bounds it.")
      .input("analysis", &OperatorEfficiencyStage::take_analysis, "from an `efficiency` stage")
      .input("digests", &OperatorEfficiencyStage::take_digests, "a digest for each rank")
      .output<OperatorEfficiency>("by rank, costliest first");
}

}  // namespace tracemill
