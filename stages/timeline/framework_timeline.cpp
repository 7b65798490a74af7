#include "stages/timeline/added_layer.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

class FrameworkTimeline {
 public:
  explicit FrameworkTimeline(Context& context)
      : context_(context),
        layer_(framework_layer, context.symbols()),
        python_function_(context.symbols().intern("python_function")),
        flow_name_(context.symbols().intern(flow_to_self.name)),
        flow_category_(context.symbols().intern(flow_to_self.category)) {}

  void take(const Batch<HostRange>& ranges) {
    layer_.reserve(ranges.size());
    for (const HostRange& range : ranges) {
      if (range.name == "flow") {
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
  AddedLayer layer_;
  Symbol python_function_;
  Symbol flow_name_;
  Symbol flow_category_;
};

}  // namespace

void register_framework_timeline(Registry& registry) {
  registry
      .add<FrameworkTimeline>("framework_timeline", Scope::capture,
                              "Makes the MindSpore layer of the timeline.")
      .input("ranges", &FrameworkTimeline::take, "the host events")
      .output<Event>("the layer, and the starts of its flows, which the assembler completes");
}

}  // namespace tracemill::timeline
