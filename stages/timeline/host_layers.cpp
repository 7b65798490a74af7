// The layers of host events.
#include "stages/timeline/added_layers.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

class FrameworkTimeline {
 public:
  explicit FrameworkTimeline(Context& context)
      : context_(context),
        layer_(framework_.layer, context.symbols()),
        python_function_(context.symbols().intern(framework_.stack_category)),
        flow_name_(context.symbols().intern(framework_.to_self.name)),
        flow_category_(context.symbols().intern(framework_.to_self.category)) {}

  void take_events(const Batch<Event>& events) { context_.emit(events); }

  void take(const Batch<HostRange>& ranges) {
    layer_.reserve(ranges.size());
    for (const HostRange& range : ranges) {
      if (range.name == framework_.flow_range) {
        layer_.add_undeclared(flow_start(range));
      } else {
        layer_.add(shown(range));
      }
    }
    context_.emit(layer_.take());
  }

 private:
  Event flow_start(const HostRange& range) const {
    return {.start = range.start,
            .tid = range.thread,
            .name = flow_name_,
            .category = flow_category_,
            .flow_id = range.flow_id,
            .phase = phase::flow_start};
  }

  Event shown(const HostRange& range) const {
    const bool is_instant = range.duration == 0;
    return {.start = range.start,
            .duration = range.duration,
            .tid = range.thread,
            .name = range.name,
            .category = range.is_stack ? python_function_ : Symbol(),
            .flow_id = is_instant ? no_flow : range.flow_id,
            .extra_args = range.args,
            .phase = is_instant ? phase::instant : phase::slice};
  }

  Context& context_;
  const Framework& framework_ = mindspore;  // only it records ranges
  AddedLayer layer_;
  Symbol python_function_;
  Symbol flow_name_;
  Symbol flow_category_;
};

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

void register_host_layers(Registry& registry) {
  registry
      .add<FrameworkTimeline>(
          "framework_timeline", Scope::capture,
          "Makes the framework's layer of the timeline, from MindSpore's ranges.")
      .input("events", &FrameworkTimeline::take_events,
             "another framework's layers, which pass through", Need::optional)
      .input("ranges", &FrameworkTimeline::take, "the host events")
      .output<Event>("the layer, and the starts of its flows, which the assembler completes");
  registry
      .add<CpuOpTimeline>("cpu_op_timeline", Scope::capture,
                          "Makes the CPU OP layer of the timeline.")
      .input("operators", &CpuOpTimeline::take, "the runs of CPU operators")
      .output<Event>("a slice for each run");
}

}  // namespace tracemill::timeline
