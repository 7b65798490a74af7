// Advice on the waiting that a pipeline's schedule causes even with equal stages.

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "stages/advice/register.hpp"
#include "tracemill/ascend/analysis.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/ascend/phrases.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

class PipelineBubbleRule {
 public:
  explicit PipelineBubbleRule(Context& context)
      : context_(context), factor_(context.options().real("factor")) {}

  void take(const Batch<AnalysisRecord>& analyses) {
    const AnalysisView job(analyses[0]);
    Opportunity opportunity{.kind = "pipeline_bubble"};
    for (const AccountEntry& entry : job.account()) {
      if (entry.kind == opportunity.kind) opportunity.cost_ms += entry.ms;
    }
    if (!(opportunity.cost_ms > 0)) return;

    // Filling and draining take a fixed number of turns, so smaller microbatches shrink the bubble
    // in proportion. The recorded schedule gains as much if all its turns are shorter by this
    // share.
    const auto ranks = job.parts_by_rank();
    double turns_ms = job.parts().compute_ms;
    for (const Collective& one : job.collectives()) {
      if (hccl::is_point_to_point(one.type)) {
        turns_ms += one.exposed_ms * one.ranks.size() / ranks.size();
      }
    }
    const double share = (1 - 1 / factor_) * opportunity.cost_ms / (opportunity.cost_ms + turns_ms);
    Change change{.transfer_ms = [share](const Call& call) {
      return call.transfer_ms * (hccl::is_point_to_point(call.type) ? 1 - share : 1);
    }};
    for (const auto& [rank, parts] : ranks) {
      opportunity.ranks.push_back(rank);
      change.less_compute_ms[rank] = share * parts.compute_ms;
    }
    opportunity.saving_ms = std::min(job.saving_ms(change), opportunity.cost_ms);

    using diagnosis::milliseconds;
    opportunity.message = fmt::format(
        "Even with equal stages, ranks would wait {} a step while the pipeline fills and drains. "
        "With the same batch in {} as many microbatches, at the same kernel efficiency, a "
        "step would gain {}, and {} would be left.",
        milliseconds(opportunity.cost_ms),
        factor_ == 2 ? "twice" : fmt::format("{:g} times", factor_),
        milliseconds(opportunity.saving_ms),
        milliseconds(opportunity.cost_ms - opportunity.saving_ms));
    opportunity.advice =
        "Lower the microbatch size and keep the global batch. If it is 1 already, interleave the "
        "stages (--num-layers-per-virtual-pipeline-stage in MindSpeed, pipeline_config in "
        "MindSpore), or use fewer of them.";
    context_.emit(std::vector{std::move(opportunity)});
  }

 private:
  Context& context_;
  double factor_;
};

}  // namespace

void register_pipeline_bubble_rule(Registry& registry) {
  registry
      .add<PipelineBubbleRule>("pipeline_bubble", Scope::job,
                               "Prices the cutting of a pipeline's batch into more microbatches.")
      .input("analysis", &PipelineBubbleRule::take, "the diagnosis")
      .option({.name = "factor",
               .kind = OptionKind::real,
               .fallback = "2",
               .help = "How many times as many microbatches to price.",
               .minimum = 1})
      .output<Opportunity>("one, if the job has a pipeline");
}

}  // namespace tracemill
