// The layers Python and Python GC.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/timeline/added_layers.hpp"
#include "stages/torch/layouts.hpp"
#include "stages/torch/register.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::torch {
namespace {

using timeline::torch_npu;

constexpr timeline::FlowStyle queue_flow{"enqueue_to_dequeue", "async_task_queue"};
constexpr timeline::FlowStyle backward_flow{"fwdbwd", "fwdbwd"};
constexpr timeline::LayerStyle collector_layer{"Python GC", timeline::pid_of_process, 1, "CPU"};

/// As msprof packs the pids of its own layers.
std::int64_t collector_pid(std::int64_t process, int device) {
  constexpr int no_device = 31;
  constexpr int field_bits = 5;
  const std::uint64_t place = device >= 0 && device < no_device ? device : no_device;
  const std::uint64_t layer =
      static_cast<std::uint64_t>(process) << field_bits | collector_layer.sort_index;
  return static_cast<std::int64_t>(layer << field_bits | place);
}

/// Makes the events of one batch. For one thread.
class EventMaker {
 public:
  EventMaker(SpanStore& store, SymbolPool& symbols, std::int64_t pid)
      : batch_(store), intern_(symbols), pid_(pid) {}

  void add(const Operator& call) {
    append_integer(args_.assign(R"({"Sequence number":)"), call.sequence);
    append_integer(args_.append(R"(,"Fwd thread id":)"), call.forward_thread);
    add_list(R"(,"Input Dims":)", call.input_shapes);
    add_list(R"(,"Input type":)", call.input_types);
    add_list(R"(,"Call stack":)", call.call_stack);
    if (call.modules) append_json_string(args_ += R"(,"Module Hierarchy":)", call.modules->view());
    if (call.flops) append_json_string(args_ += R"(,"flops":)", call.flops->view());
    batch_.add(slice(call, call.name, operator_), args_ += '}');
  }

  void add(const QueueTask& task) {
    Symbol& name = task_names_[{task.is_dequeue, task.name}];
    if (name.empty()) {
      name =
          intern_(fmt::format("{}{}{}", task.is_dequeue ? "Dequeue" : "Enqueue",
                              task.is_dequeue || !task.name.empty() ? "@" : "", task.name.view()));
    }
    Event event = slice(task, name, task.is_dequeue ? dequeue_ : enqueue_);
    event.flow_id = task.id;
    append_integer(args_.assign(R"({"correlation_id":)"), static_cast<std::int64_t>(task.id));
    batch_.add(event, args_ += '}');

    event.duration = 0;
    event.name = queue_flow_name_;
    event.category = queue_flow_category_;
    event.phase = task.is_dequeue ? phase::flow_end : phase::flow_start;
    batch_.add(event);
  }

  void add(const PythonFrame& frame) {
    append_integer(args_.assign(R"({"Python id":)"), frame.id);
    append_integer(args_.append(R"(,"Python parent id":)"), frame.parent_id);
    if (frame.module_id) append_integer(args_.append(R"(,"Python module id":)"), *frame.module_id);
    batch_.add(slice(frame, frame.name, frame_), args_ += '}');
  }

  std::vector<Event> take() { return batch_.take(); }

 private:
  template <class Record>
  Event slice(const Record& record, Symbol name, Symbol category) const {
    return {.start = record.start,
            .duration = record.duration,
            .pid = pid_,
            .tid = record.thread,
            .name = name,
            .category = category};
  }

  /// Stacks are long and few, so each is spelled once.
  void add_list(std::string_view key, std::optional<Symbol> list) {
    if (!list) return;
    std::string& json = lists_[*list];
    if (json.empty()) {
      std::string lines;
      append_as_lines(lines, list->view());
      append_json_string(json, lines);
    }
    args_.append(key).append(json);
  }

  EventBatch batch_;
  Interner intern_;
  std::int64_t pid_;
  Symbol operator_ = intern_(torch_npu.operator_category);
  Symbol enqueue_ = intern_(torch_npu.enqueue_category);
  Symbol dequeue_ = intern_(torch_npu.dequeue_category);
  Symbol frame_ = intern_(torch_npu.stack_category);
  Symbol queue_flow_name_ = intern_(queue_flow.name);
  Symbol queue_flow_category_ = intern_(queue_flow.category);
  std::string args_;
  absl::flat_hash_map<Symbol, std::string> lists_;
  absl::flat_hash_map<std::pair<bool, Symbol>, Symbol> task_names_;
};

class HostLayers {
 public:
  explicit HostLayers(Context& context) : context_(context), store_(context, "host events") {}

  template <class Record>
  void take(const Batch<Record>& records) {
    if (records.empty()) return;
    if (threads_.empty()) open_layer(records.begin()->process);
    for (const Record& record : records) observe(record, threads_[record.thread]);
    context_.defer(
        [this, records] {
          EventMaker maker(store_, context_.symbols(), layer_.pid);
          for (const Record& record : records) maker.add(record);
          return maker.take();
        },
        [this](std::vector<Event> events) { context_.emit(std::move(events)); });
  }

  void take_collections(const Batch<Collection>& collections) {
    collections_.insert(collections_.end(), collections.begin(), collections.end());
  }

  void finish() {
    context_.emit(thread_metadata());
    context_.emit(backward_flows());
    context_.emit(collector_events());
  }

 private:
  struct Thread {
    bool enqueues = false;
    bool dequeues = false;
  };
  struct Pass {
    Nanoseconds start = 0;
    std::int64_t thread = 0;
  };
  using Passes = std::array<std::optional<Pass>, 2>;  // the latest forward and backward

  void open_layer(std::int64_t process) {
    layer_.pid = process;
    std::vector<Event> events;
    timeline::describe_layer(layer_, context_.symbols(), events);
    context_.emit(std::move(events));
  }

  void observe(const Operator& call, Thread& /*thread*/) {
    if (call.sequence < 0) return;
    std::optional<Pass>& latest = passes_[call.sequence][call.forward_thread == 0 ? 0 : 1];
    if (!latest || latest->start < call.start) latest = {call.start, call.thread};
  }
  static void observe(const QueueTask& task, Thread& thread) {
    (task.is_dequeue ? thread.dequeues : thread.enqueues) = true;
  }
  static void observe(const PythonFrame& /*frame*/, Thread& /*thread*/) {}

  /// The queue's own thread goes below those that feed it.
  std::vector<Event> thread_metadata() const {
    std::vector<Event> events;
    for (const auto& [tid, thread] : threads_) {
      const std::int64_t last = std::min<std::int64_t>(threads_.rbegin()->first, INT64_MAX - 1) + 1;
      timeline::describe_thread({layer_.pid, tid, fmt::format("Thread {}", tid),
                                 thread.dequeues && !thread.enqueues ? last : tid},
                                context_.symbols(), events);
    }
    return events;
  }

  std::vector<Event> backward_flows() const {
    Event event{.pid = layer_.pid,
                .name = context_.symbols().intern(backward_flow.name),
                .category = context_.symbols().intern(backward_flow.category)};
    std::vector<Event> events;
    for (const auto& [sequence, passes] : passes_) {
      const auto& [forward, backward] = passes;
      if (!forward || !backward || forward->thread == backward->thread) continue;
      event.flow_id = static_cast<std::uint64_t>(sequence);
      for (const auto& [pass, end] :
           {std::pair(*forward, phase::flow_start), {*backward, phase::flow_end}}) {
        event.start = pass.start;
        event.tid = pass.thread;
        event.phase = end;
        events.push_back(event);
      }
    }
    return events;
  }

  std::vector<Event> collector_events() const {
    SymbolPool& symbols = context_.symbols();
    const Symbol name = symbols.intern("GC");
    timeline::LayerStyle layer = collector_layer;
    std::set<std::int64_t> processes;
    std::vector<Event> events;
    for (const auto& [start, duration, process] : collections_) {
      layer.pid = collector_pid(process, context_.capture().device);
      if (processes.insert(process).second) {
        timeline::describe_layer(layer, symbols, events);
        timeline::describe_thread({layer.pid, process, std::string(layer.name), process}, symbols,
                                  events);
      }
      events.push_back({start, duration, layer.pid, process, name, name});
    }
    return events;
  }

  Context& context_;
  SpanStore store_;
  timeline::LayerStyle layer_ = torch_npu.layer;
  std::map<std::int64_t, Thread> threads_;
  std::map<std::int64_t, Passes> passes_;  // by sequence number
  std::vector<Collection> collections_;
};

}  // namespace

void register_layers(Registry& registry) {
  registry
      .add<HostLayers>("torch_timeline", Scope::capture,
                       "Makes torch_npu's layers of the timeline, Python and Python GC.")
      .input("operators", &HostLayers::take<Operator>, "the host operators", Need::optional)
      .input("queue", &HostLayers::take<QueueTask>, "the enqueues and dequeues", Need::optional)
      .input("frames", &HostLayers::take<PythonFrame>, "the Python frames", Need::optional)
      .input("collections", &HostLayers::take_collections, "the garbage collector's runs",
             Need::optional)
      .output<Event>("the layers, with the flows enqueue_to_dequeue and fwdbwd")
      .only_if(is_from_torch);
}

}  // namespace tracemill::torch
