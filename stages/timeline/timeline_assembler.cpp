#include <absl/container/flat_hash_map.h>

#include "stages/formats/json_text.hpp"
#include "stages/timeline/added_layers.hpp"
#include "stages/timeline/flows.hpp"
#include "stages/timeline/launch_index.hpp"
#include "stages/timeline/register.hpp"
#include "stages/timeline/stash.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/steps.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

constexpr std::size_t flow_events_per_batch = 16384;

class TimelineAssembler {
 public:
  explicit TimelineAssembler(Context& context)
      : context_(context),
        framework_(framework_of(context.capture())),
        launches_(context),
        flow_maker_(context.symbols()),
        pids_(context.capture()),
        added_(context) {}

  void take_steps(const Batch<StepWindow>& steps) {
    for (const StepWindow& step : steps) times_.add(step);
  }

  void take_launches(const Batch<Launch>& launches) {
    if (lacks<Supply::whole_timeline>(context_.capture())) launches_.add(launches);
  }

  // The export's events go on at once. Added ones wait until it is known which pids are free.
  void take_layer(const Batch<Event>& events) {
    pids_.set_producer(context_.input_stage());
    std::vector<Event> exported;
    std::vector<Event> added;
    for (const Event& event : events) {
      std::vector<Event>& kept = pids_.observe(event) ? added : exported;
      if (!admit(event)) continue;
      if (kept.empty()) kept.reserve(events.end() - &event);
      name_launch(kept.emplace_back(event));
    }
    added_.add(std::move(added));
    context_.emit(std::move(exported));
  }

  Routine finish() {
    const bool layers_move = pids_.settle();
    while (const std::optional<Batch<Event>> events = added_.take()) {
      context_.emit(layers_move ? moved(*events) : *events);
      co_yield Pause::until_room;
    }
    const std::vector<HostFlows::Flow> host_flows = host_flows_.take_pairs(context_);
    for (const HostFlows::Flow& flow : host_flows) {
      if (add_flow(framework_.to_self, on_host(flow.from), on_host(flow.to)))
        co_yield Pause::until_room;
    }
    for (const LaunchIndex::Entry& launch : launches_.entries()) {
      if (launch.is_claimed && add_flow(launch)) co_yield Pause::until_room;
    }
    context_.emit(std::move(flow_events_));
  }

 private:
  /// Notes the event's part in flows, and returns whether it is shown as it is.
  bool admit(const Event& event) {
    if (event.flow_id != no_flow && !event.is_flow() && pairs_host_flows_) host_flows_.add(event);
    if (event.is_flow()) {
      if (pids_.starts_host_flow(event)) {
        host_flows_.add(event);
        return false;
      }
      flow_maker_.avoid(event.flow_id);
    }
    return times_.keeps(event);
  }

  void name_launch(Event& event) {
    const LaunchIndex::Entry* const launch = launches_.claim(event);
    if (launch == nullptr || framework_.launch_arg.empty()) return;
    Symbol& args = launch_args_[launch->launch_name];
    if (args.empty()) {
      args = text_args(framework_.launch_arg, launch->launch_name.view(), context_.symbols());
    }
    if (event.extra_args.empty()) {
      event.extra_args = args;
      return;
    }
    if (!find_json_member(event.extra_args.view(), framework_.launch_arg).empty()) return;
    std::string merged;
    append_merged_objects(merged, event.extra_args.view(), args.view());
    event.extra_args = context_.symbols().intern(merged);
  }

  Batch<Event> moved(const Batch<Event>& events) const {
    std::vector<Event> copies(events.begin(), events.end());
    for (Event& event : copies) event.pid = pids_.given_for(event.pid);
    return copies;
  }

  Point on_host(const Point& point) const {
    return {pids_.given_for(point.pid), point.tid, point.time};
  }

  bool add_flow(const LaunchIndex::Entry& launch) {
    return add_flow(launch.is_mstx ? framework_.to_mstx : framework_.to_npu,
                    on_host({pids_.host_pid(), launch.launch_tid, launch.launch_start}),
                    {launch.pid, launch.tid, launch.start});
  }

  /// Returns whether it emitted a batch.
  bool add_flow(const FlowStyle& style, const Point& from, const Point& to) {
    if (!times_.holds(from.time) || !times_.holds(to.time)) return false;
    flow_events_.reserve(flow_events_per_batch);
    flow_maker_.add(style, from, to, flow_events_);
    if (flow_events_.size() < flow_events_per_batch) return false;
    context_.emit(std::exchange(flow_events_, {}));
    return true;
  }

  Context& context_;
  const Framework& framework_;
  bool pairs_host_flows_ = !framework_.to_self.name.empty();
  ChosenTimes times_;
  LaunchIndex launches_;
  absl::flat_hash_map<Symbol, Symbol, std::hash<Symbol>> launch_args_;
  HostFlows host_flows_;
  FlowMaker flow_maker_;
  LayerPids pids_;
  EventStash added_;
  std::vector<Event> flow_events_;
};

}  // namespace

void register_timeline_assembler(Registry& registry) {
  registry
      .add<TimelineAssembler>(
          "timeline_assembler", Scope::capture,
          "Joins layers into one timeline, and adds the flows mindspore_to_self, mindspore_to_npu "
          "and mindspore_to_mstx, or torch_to_npu. An added layer moves to a free pid if the "
          "export uses its own.")
      .input("steps", &TimelineAssembler::take_steps,
             "limits the timeline to the time of the selected steps", Need::optional)
      .input("launches", &TimelineAssembler::take_launches,
             "gives slices their flows and args.mindspore_op", Need::optional)
      .input("layers", &TimelineAssembler::take_layer, "the layers", Need::one_or_more)
      .output<Event>("the export's events, then the added layers, then the added flows");
}

}  // namespace tracemill::timeline
