// The layers CANN, Ascend Hardware and Communication, as msprof's export has them.
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include "stages/raw/file_names.hpp"
#include "stages/raw/records.hpp"
#include "stages/raw/register.hpp"
#include "stages/tasks/layers.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/json_writer.hpp"

namespace tracemill::raw {
namespace {

struct RawLayers {
  tasks::ExportLayer cann;
  tasks::ExportLayer hardware;
  tasks::ExportLayer communication;
};

RawLayers layers_of(const Capture& capture) {
  const std::uint32_t process = read_settings(capture.files, capture.device).process;
  return {tasks::ExportLayer::of("CANN", 7, tasks::host_device, process),
          tasks::ExportLayer::of("Ascend Hardware", 14, capture.device, process),
          tasks::ExportLayer::of("Communication", 16, capture.device, process)};
}

std::int64_t thread_of(const Communicating& part) {
  return part.group_thread + (part.step ? std::int64_t{part.step->plane} + 1 : 0);
}

std::string prefix_of(const Call& call) {
  if (call.level == level::acl) return "AscendCL";
  std::string name = call.level_name();
  if (name.front() >= 'a') name.front() = static_cast<char>(name.front() - 'a' + 'A');
  return name;
}

/// Makes the events of one batch.
class EventMaker {
 public:
  EventMaker(SpanStore& store, SymbolPool& symbols, const RawLayers& layers)
      : events_(store), intern_(symbols), layers_(layers) {}

  void add(const Call& call, bool starts_flow) {
    const bool is_acl = call.level == level::acl;
    const bool names_item =
        call.item != 0 && call.level != level::model && call.type_name != "step_info";
    JsonWriter json = begin_args();
    json.key("Thread Id").integer(call.thread).key("Mode");
    is_acl ? json.text(name_of(Table::acl_mode, call.type >> 16))
           : json.text(call.type_name.view());
    json.key("level").text(call.level_name());
    json.key("id").text(is_acl ? call.type_name.view() : "0").key("item_id");
    names_item ? json.text(call.item_name.view()) : json.text(std::to_string(call.item));
    json.key("connection_id").integer(call.connection).end_object();
    text_.assign(prefix_of(call)).append("@").append(call.name().view());
    const Event slice{call.start, call.duration, layers_.cann.pid, call.thread, intern_(text_)};
    events_.add(slice, args_);
    if (starts_flow) add_flow(slice, phase::flow_start, call.connection);
  }

  void add(const Run& run) {
    if (!run.is_operator && !run.has_subtasks) add_task(run);
    if (!run.communication) return;
    const Communicating& part = *run.communication;
    Event slice{run.start, run.duration, layers_.communication.pid, thread_of(part), run.name};
    if (part.step) {
      slice.name = part.step->name;
      write_step_args(run, *part.step, part.bandwidth);
    } else {
      write_operator_args(run, part);
    }
    events_.add(slice, args_);
    if (run.is_operator) add_flow(slice, phase::flow_end, run.connection);
  }

  std::vector<Event> take() { return events_.take(); }

 private:
  JsonWriter begin_args() {
    args_.clear();
    return JsonWriter(args_).begin_object();
  }

  void add_task(const Run& run) {
    args_.clear();
    fmt::format_to(std::back_inserter(args_), FMT_COMPILE(R"({{"Model Id":{},"Task Type":)"),
                   run.model);
    append_json_string(args_, run.type.view());
    // The export shows the lack of a connection as the largest unsigned number.
    fmt::format_to(std::back_inserter(args_),
                   FMT_COMPILE(R"(,"Physic Stream Id":{},"Task Id":{},"Batch Id":{},)"
                               R"("Subtask Id":{},"connection_id":{}}})"),
                   run.stream, run.task, run.batch, run.context,
                   static_cast<std::uint64_t>(run.connection));
    const Event slice{run.start, run.duration, layers_.hardware.pid, run.stream, run.name};
    events_.add(slice, args_);
    if (run.ends_flow) add_flow(slice, phase::flow_end, run.connection);
  }

  void write_operator_args(const Run& run, const Communicating& part) {
    JsonWriter json = begin_args();
    json.key("rank_size").integer(part.group_size).key("connection_id").integer(run.connection);
    json.key("model id").integer(run.model);
    if (part.info) {
      json.key("data_type").text(part.info->data_type.view());
      json.key("alg_type").text(part.info->algorithm.view()).key("count").integer(part.info->count);
      json.key("relay").text(part.info->relays ? "yes" : "no");
      json.key("retry").text(part.info->retries ? "yes" : "no");
    }
    json.end_object();
  }

  void write_step_args(const Run& run, const StepInfo& step, double bandwidth) {
    JsonWriter json = begin_args();
    json.key("notify_id").text(std::to_string(step.notify));
    json.key("duration estimated(us)").real(step.estimate_us);
    json.key("stream id").integer(run.stream).key("task id").integer(run.task);
    json.key("context id").integer(run.context).key("task type").text(step.name.view());
    json.key("src rank").integer(step.source).key("dst rank").integer(step.target);
    json.key("transport type").text(step.transport.view());
    json.key("size(Byte)").raw(std::to_string(step.bytes));
    json.key("data type").text(step.data_type.view()).key("link type").text(step.link.view());
    json.key("bandwidth(GB/s)").real(bandwidth).key("model id").integer(run.model).end_object();
  }

  void add_flow(const Event& slice, char flow_phase, std::int64_t connection) {
    constexpr std::string_view category = "HostToDevice";
    const std::uint64_t id = static_cast<std::uint64_t>(connection) << 32;
    text_.assign(category).append(fmt::format_int(id).c_str());
    events_.add({.start = slice.start,
                 .pid = slice.pid,
                 .tid = slice.tid,
                 .name = intern_(text_),
                 .category = intern_(category),
                 .flow_id = id,
                 .phase = flow_phase});
  }

  EventBatch events_;
  Interner intern_;
  const RawLayers& layers_;
  std::string args_;
  std::string text_;
};

class RawTimeline {
 public:
  explicit RawTimeline(Context& context)
      : context_(context), layers_(layers_of(context.capture())), store_(context, "raw events") {}

  void take_runs(const Batch<Run>& runs) {
    for (const Run& run : runs) {
      if (run.host_type == "MEMCPY_ASYNC") copying_calls_.insert(run.connection);
      if (!run.is_operator && !run.has_subtasks) streams_.insert(run.stream);
      if (run.communication) note_thread(*run.communication);
    }
    defer([runs](EventMaker& events) {
      for (const Run& run : runs) events.add(run);
    });
  }

  void take_calls(const Batch<Call>& calls) {
    for (const Call& call : calls) {
      if (!call.is_early) threads_.insert(call.thread);
    }
    defer([this, calls](EventMaker& events) {
      for (const Call& call : calls) {
        if (call.is_early) continue;
        events.add(call, call.level == level::node || call.handles_event() ||
                             copying_calls_.contains(call.connection));
      }
    });
  }

  void finish() const {
    SymbolPool& symbols = context_.symbols();
    std::vector<Event> events;
    const auto introduce = [&](const tasks::ExportLayer& layer, const std::set<std::uint32_t>& tids,
                               std::string_view word) {
      if (!tids.empty()) layer.introduce(events, symbols);
      for (const std::uint32_t tid : tids) {
        layer.introduce_thread(tid, fmt::format("{} {}", word, tid), events, symbols);
      }
    };
    introduce(layers_.cann, threads_, "Thread");
    introduce(layers_.hardware, streams_, "Stream");
    if (!group_threads_.empty()) layers_.communication.introduce(events, symbols);
    for (const auto& [tid, name] : group_threads_) {
      layers_.communication.introduce_thread(tid, name, events, symbols);
    }
    context_.emit(std::move(events));
  }

 private:
  void note_thread(const Communicating& part) {
    if (group_threads_.contains(thread_of(part))) return;
    group_threads_[part.group_thread] =
        fmt::format("Group {} Communication", part.group_name.view());
    if (part.step) group_threads_[thread_of(part)] = fmt::format("Plane {}", part.step->plane);
  }

  template <class Add>
  void defer(Add add) {
    context_.defer(
        [this, add = std::move(add)] {
          EventMaker events(store_, context_.symbols(), layers_);
          add(events);
          return events.take();
        },
        [this](std::vector<Event> events) { context_.emit(std::move(events)); });
  }

  Context& context_;
  RawLayers layers_;
  SpanStore store_;
  absl::flat_hash_set<std::int64_t> copying_calls_;
  std::set<std::uint32_t> threads_;
  std::set<std::uint32_t> streams_;
  std::map<std::int64_t, std::string> group_threads_;
};

}  // namespace

void register_timeline(Registry& registry) {
  registry
      .add<RawTimeline>("raw_timeline", Scope::capture,
                        "Makes a raw capture's layers CANN, Ascend Hardware and Communication, "
                        "with the flows from the host to the device.")
      .input("runs", &RawTimeline::take_runs, "the device's")
      .input("calls", &RawTimeline::take_calls, "the host's")
      .output<Event>("the layers' events, as an export has them")
      .only_if(is_decoded);
}

}  // namespace tracemill::raw
