// A database's timeline, but for its Overlap Analysis layer.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "stages/database/host_layers.hpp"
#include "stages/database/register.hpp"
#include "tracemill/ascend/capture.hpp"

namespace tracemill::database {
namespace {

using tasks::ExportLayer;

bool is_async_copy(const TaskRun& run) {
  return run.type == "MEMCPY_ASYNC";
}

class TimelineReader {
 public:
  explicit TimelineReader(Context& context)
      : context_(context),
        tables_(context, role::database),
        store_(context, "timeline args"),
        introductions_(context.symbols()) {}

  void take_strings(const Batch<StoredString>& strings) { tables_.add_strings(strings); }

  void take_runs(const Batch<TaskRun>& runs) {
    if (!host_) begin(runs[0].process);
    for (const TaskRun& run : runs) {
      introduce(run);
      if (is_async_copy(run)) copies_.push_back(run.connection);
      if (shares_host_) connections_.insert(run.connection);
    }
    context_.emit(introductions_.take());
    defer([this, runs, first_flow = next_flow_](LayerEvents& events) {
      for (std::size_t index = 0; index < runs.size(); ++index) {
        write(runs[index], first_flow + index, events);
      }
    });
    next_flow_ += runs.size();
  }

  Routine finish() {
    if (!host_) begin(0);
    for (const std::int64_t connection : copies_) host_->add_copy(connection);
    // The pieces under way read what this changes.
    co_yield Pause::until_settled;
    if (shares_host_) host_->keep_launches(connections_);
    read_frequencies();
    const std::size_t step = batch_size<Event>(context_) / 2 + 1;
    for (std::size_t first = 0; first < host_->size(); first += step) {
      defer([this, first, end = std::min(first + step, host_->size())](LayerEvents& events) {
        for (std::size_t index = first; index < end; ++index) host_->write(index, events);
      });
      co_yield Pause::until_room;
    }
  }

 private:
  void begin(std::uint32_t process) {
    const int device = std::max(context_.capture().device, 0);
    hardware_ = ExportLayer::of("Ascend Hardware", 13, device, process);
    frequency_ = ExportLayer::of("AI Core Freq", 14, device, process);
    communication_ = ExportLayer::of("Communication", 15, device, process);
    host_.emplace(tables_, context_.symbols(), introductions_);
    next_flow_ = host_->flow_count();
  }

  template <class Write>
  void defer(Write write) {
    context_.defer(
        [this, write] {
          LayerEvents events(store_, context_);
          write(events);
          return events.take();
        },
        [this](std::vector<Event> events) { context_.emit(std::move(events)); });
  }

  void introduce(const TaskRun& run) {
    if (!run.operation && !run.is_hidden) {
      introductions_.add(hardware_, run.stream,
                         [&] { return fmt::format("Stream {}", run.stream); });
    }
    if (run.lane < 0) return;
    introductions_.add(communication_, run.lane, [&] {
      return run.transfer ? fmt::format("Plane {}", run.transfer->plane)
                          : fmt::format("Group {} Communication", run.group.view());
    });
  }

  void write(const TaskRun& run, std::uint64_t flow, LayerEvents& events) const {
    if (run.transfer && run.lane >= 0) write_transfer(run, events);
    if (run.is_hidden) return;
    Event slice{run.start, run.duration, hardware_.pid, run.stream, run.name};
    events.arg("connection_id", run.connection);
    if (run.operation) {
      slice.pid = communication_.pid;
      slice.tid = run.lane;
      events.arg("data_type", run.operation->data_type).arg("alg_type", run.operation->algorithm);
      if (run.operation->count) events.arg("count", *run.operation->count);
    } else {
      events.arg("Model Id", run.model).arg("Physic Stream Id", run.stream);
      events.arg("Task Id", run.task).arg("Subtask Id", run.context);
    }
    events.add_slice(slice);

    const bool is_launched = run.kernel || run.operation;
    if (is_launched || is_async_copy(run) || host_->is_event_call(run.connection)) {
      events.add_device_flow(phase::flow_end, slice, run.connection);
    }
    if (const auto launch = is_launched ? host_->launch_of(run.connection) : std::nullopt) {
      events.add_flow(phase::flow_start, *launch, "torch_to_npu", "async_npu", flow);
      events.add_flow(phase::flow_end, slice, "torch_to_npu", "async_npu", flow);
    }
  }

  void write_transfer(const TaskRun& run, LayerEvents& events) const {
    const tasks::CommunicationTask& task = *run.transfer;
    events.arg("src rank", task.source.value_or(no_id))
        .arg("dst rank", task.target.value_or(no_id));
    events.arg("size(Byte)", static_cast<std::int64_t>(task.bytes));
    events.arg("transport type", task.transport).arg("link type", task.link);
    events.add_slice({run.start, run.duration, communication_.pid, run.lane, task.type});
  }

  void read_frequencies() {
    const Symbol name = context_.symbols().intern(frequency_.name);
    std::vector<Event> samples;
    tables_.scan("AICORE_FREQ", {"deviceId?", "timestampNs", "freq"},
                 [&](Cell device, Cell time, Cell megahertz) {
                   if (!tables_.is_own(device)) return;
                   const std::string args = fmt::format(R"({{"MHz":{}}})", megahertz.real());
                   samples.push_back({.start = time_in(time),
                                      .pid = frequency_.pid,
                                      .name = name,
                                      .extra_args = context_.symbols().intern(args),
                                      .phase = phase::counter});
                   introductions_.add(frequency_);
                 });
    context_.emit(introductions_.take());
    context_.emit(std::move(samples));
  }

  Context& context_;
  Tables tables_;
  SpanStore store_;
  Introductions introductions_;
  ExportLayer hardware_;
  ExportLayer frequency_;
  ExportLayer communication_;
  std::optional<HostLayers> host_;
  std::vector<std::int64_t> copies_;  // their connections
  bool shares_host_ = tables_.contents().devices.size() > 1;
  absl::flat_hash_set<std::int64_t> connections_;  // of its own tasks, if it does
  std::uint64_t next_flow_ = 0;
};

class MarkerReader {
 public:
  explicit MarkerReader(Context& context) : context_(context) {}

  void finish() {
    SymbolPool& symbols = context_.symbols();
    Tables tables(context_, role::database);
    std::vector<Event> markers;
    tables.scan("STEP_TIME", {"id", "startNs", "endNs"}, [&](Cell step, Cell start, Cell end) {
      if (step.integer() < 0) step.reject("is not a step");
      const Interval time = interval_in(start, end);
      markers.push_back({.start = time.start,
                         .duration = time.length(),
                         .name = symbols.intern(fmt::format("ProfilerStep#{}", step.integer())),
                         .category = symbols.intern("cpu_op")});
    });
    context_.emit(std::move(markers));
  }

 private:
  Context& context_;
};

bool reads_markers(const Capture& capture) {
  // One that discovery could not read is still read here, to be reported.
  return has_main(capture) && (has_whole_timeline(capture) || !contents_of(capture).has_markers);
}

}  // namespace

void register_timeline_reader(Registry& registry) {
  registry
      .add<TimelineReader>("database_timeline_reader", Scope::capture,
                           "Makes the timeline of a profiler database: the device's layers, CANN's "
                           "and torch_npu's, with their flows.")
      .input("strings", &TimelineReader::take_strings, strings_help)
      .input("runs", &TimelineReader::take_runs, runs_help)
      .output<Event>("all layers but Overlap Analysis")
      .only_if(has_main);
  registry
      .add<MarkerReader>("database_marker_reader", Scope::capture,
                         "Reads a profiler database's steps, unless the framework's own files have "
                         "them.")
      .output<Event>("a ProfilerStep marker for each, on no layer, for step_windows")
      .only_if(reads_markers);
}

}  // namespace tracemill::database
