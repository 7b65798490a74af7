#include "stages/timeline/added_layer.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

class CpuOpTimeline {
 public:
  explicit CpuOpTimeline(Context& context)
      : context_(context), layer_(cpu_operator_layer, context.symbols()) {}

  void take(const Batch<CpuOperator>& runs) {
    layer_.reserve(runs.size());
    Symbol type;
    Symbol args;
    for (const CpuOperator& run : runs) {
      if (args.empty() || run.type != type) {
        type = run.type;
        args = text_args("type", type.view(), context_.symbols());
      }
      layer_.add({.start = run.start,
                  .duration = run.duration,
                  .tid = run.thread,
                  .name = run.name,
                  .extra_args = args});
    }
    context_.emit(layer_.take());
  }

 private:
  Context& context_;
  AddedLayer layer_;
};

}  // namespace

void register_cpu_op_timeline(Registry& registry) {
  registry
      .add<CpuOpTimeline>("cpu_op_timeline", Scope::capture,
                          "Makes the CPU OP layer of the timeline.")
      .input("operators", &CpuOpTimeline::take, "the runs of CPU operators")
      .output<Event>("a slice for each run");
}

}  // namespace tracemill::timeline
