#include <algorithm>
#include <utility>

#include "tools/synth/overlap.hpp"
#include "tools/synth/writers/counters.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

constexpr Track kernels{TraceLayer::hardware, compute_stream};
constexpr Track drivers{TraceLayer::hardware, driver_stream};
constexpr Track profiler_tasks{TraceLayer::hardware, 0};
constexpr std::int64_t chunk_bytes = 8 * megabyte;
constexpr std::int64_t most_chunks = 4;

constexpr std::array<std::string_view, 4> overlap_threads = {
    "Computing", "Communication", "Communication(Not Overlapped)", "Free"};

// Each group has a thread for its operators, one for their tasks, and a stream.
struct GroupTracks {
  explicit GroupTracks(Role role)
      : operators{TraceLayer::communication, 10 * static_cast<int>(role)},
        tasks{TraceLayer::communication, operators.thread + 1},
        stream{TraceLayer::hardware, stream_of(role)} {}

  Track operators;
  Track tasks;
  Track stream;
};

// A task of a collective, which the communication and hardware layers name differently.
struct TaskNames {
  std::string_view task;
  std::string_view hardware;
};

// As real ones do, a kernel's exceeds 64 bits and a collective's does not.
std::string flow_id(const Execution& execution) {
  if (!execution.is_kernel()) return fmt::format("{}", (execution.serial << 32) + no_id);
  return fmt::format("400{:012}27551", execution.serial);
}

class TimelineWriter final : public Writer {
 public:
  explicit TimelineWriter(const Capture& capture)
      : capture_(capture),
        trace_(capture),
        python_{TraceLayer::python, capture.main_thread()},
        cann_{TraceLayer::cann, capture.launch_thread()} {
    trace_.name_layer(TraceLayer::python, "python", "CPU");
    trace_.name_thread(python_, fmt::format("Thread {}", python_.thread));
    trace_.name_layer(TraceLayer::hardware, "Ascend Hardware", "NPU");
    name_stream(profiler_tasks);
    name_stream(kernels);
  }

  void write(const Step& step) override {
    if (step.number == capture_.options().first_step) {
      const Interval time{step.window.start, step.window.start + 20};
      hardware_task(profiler_tasks, "PROFILING_ENABLE", "PROFILING_ENABLE", time, 0);
    }
    // A user's range, named to catch out a reader that looks for event boundaries in the text.
    if (!capture_.options().inference) {
      trace_.slice(python_, fmt::format(R"(batch \"{}\" \u6b65 C:\\data }}, {{)", step.number),
                   {step.marker.start + 2 * microsecond, step.marker.start + 2500},
                   R"("Category": "default")");
    }
    write_counters(trace_, capture_, step);
    for (const Execution& execution : step.executions) {
      if (execution.is_kernel()) write_kernel(execution);
      if (execution.is_communication()) write_collective(execution);
    }
    for (const HostActivity& activity : step.activities) write_activity(activity);
    for (const Execution& execution : step.executions) write_host_calls(execution);
    write_overlap(Overlap(step));
  }

  // Most layers are named only after their events.
  void finish() override {
    name_counter_layers(trace_);
    trace_.name_layer(TraceLayer::cann, "CANN", "CPU");
    trace_.name_thread(cann_, fmt::format("Thread {}", cann_.thread));
    if (capture_.options().ranks > 1) {
      trace_.name_layer(TraceLayer::communication,
                        capture_.recent_cann() ? "Communication" : "HCCL", "NPU");
    }
    trace_.name_layer(TraceLayer::overlap, "Overlap Analysis", "NPU");
    for (int thread = 0; thread < std::ssize(overlap_threads); ++thread) {
      trace_.name_thread({TraceLayer::overlap, thread}, overlap_threads.at(thread));
    }
    trace_.close();
  }

 private:
  void name_stream(Track stream) {
    trace_.name_thread(stream, fmt::format("Stream {}", stream.thread));
  }

  void hardware_task(Track stream, std::string_view name, std::string_view type, Interval time,
                     std::int64_t serial) {
    trace_.slice(stream, name, time,
                 R"("Model Id": {0}, "Task Type": "{1}", "Physic Stream Id": {2}, "Task Id": {3}, )"
                 R"("Batch Id": 0, "Subtask Id": {0}, "connection_id": {4})",
                 no_id, type, stream.thread, serial % task_ids, serial);
  }

  void write_kernel(const Execution& execution) {
    const Operation& operation = *execution.operation;
    hardware_task(kernels, operation.device_name, operation.kernel->core, execution.device,
                  execution.serial);
    trace_.end_flow(kernels, flow_id(execution), execution.device.start);
  }

  void write_collective(const Execution& execution) {
    const Operation& operation = *execution.operation;
    const GroupTracks tracks(operation.role);
    if (execution.sequence == 0) {
      trace_.name_thread(tracks.operators,
                         fmt::format("Group {} Communication", execution.group->hash));
      trace_.name_thread(tracks.tasks, "Plane 0");
      name_stream(tracks.stream);
    }
    trace_.slice(tracks.operators, communication_name(execution), execution.exchange,
                 R"("connection_id": {}, "model id": {}, "data_type": "BFP16", )"
                 R"("alg_type": "MESH-RING", "count": {})",
                 execution.serial, no_id, operation.bytes / 2);
    if (execution.is_kernel()) {
      if (execution.sequence == 0) name_stream(drivers);
      hardware_task(drivers, driver_type(*operation.kernel), ai_cpu, execution.exchange,
                    execution.serial);
    } else {
      trace_.end_flow(tracks.operators, flow_id(execution), execution.device.start);
    }
    write_tasks(execution);
  }

  // The rank's slowest link in chunks, between waits for the other members to start and to end.
  void write_tasks(const Execution& execution) {
    const Transfer link = std::ranges::max(execution.transfers, {}, &Transfer::duration);
    Nanoseconds time = execution.device.start;
    const auto add = [&](TaskNames names, Nanoseconds duration, std::int64_t bytes) {
      write_task(execution, link, names, {time, time + duration}, bytes);
      time += duration;
    };
    constexpr Nanoseconds notify = 20;
    constexpr TaskNames wait{"Notify_Wait", "Notify Wait"};
    add(wait, execution.last_arrival - time + notify, 0);
    const std::int64_t chunks = std::clamp<std::int64_t>(link.bytes / chunk_bytes, 1, most_chunks);
    for (std::int64_t chunk = 0; chunk < chunks; ++chunk) {
      add(link.rdma ? TaskNames{"RDMASend", "RDMA Send"} : TaskNames{"Memcpy", "SDMA"},
          link.duration / chunks, link.bytes / chunks);
      add({"Notify_Record", "Write Value"}, notify, 0);
    }
    add(wait, execution.exchange.end - time, 0);
  }

  void write_task(const Execution& execution, const Transfer& link, TaskNames names, Interval time,
                  std::int64_t bytes) {
    const GroupTracks tracks(execution.operation->role);
    const auto duration = static_cast<double>(time.duration());
    trace_.slice(
        tracks.tasks, names.task, time,
        R"-("notify_id": "{}", "duration estimated(us)": {}, "stream id": {}, "task id": {}, )-"
        R"-("context id": 0, "task type": "{}", "src rank": {}, "dst rank": {}, )-"
        R"-("transport type": "{}", "size(Byte)": {}, "data type": "INVALID_TYPE", )-"
        R"-("link type": "{}", "bandwidth(GB/s)": {}, "model id": {})-",
        execution.sequence, duration / 1003, tracks.stream.thread, execution.serial % task_ids,
        names.task, execution.group->position_of(capture_.rank()),
        execution.group->position_of(link.destination), link.rdma ? "RDMA" : "SDMA", bytes,
        link.rdma ? "ROCE" : "HCCS", static_cast<double>(bytes) / duration, no_id);
    hardware_task(tracks.stream, names.hardware, names.hardware, time, execution.serial);
  }

  void write_host_calls(const Execution& execution) {
    const auto call = [&](std::string_view name, Interval time, std::string_view mode,
                          std::string_view level, std::string_view id, std::string_view item) {
      trace_.slice(cann_, name, time,
                   R"("Thread Id": {}, "Mode": "{}", "level": "{}", "id": "{}", "item_id": "{}", )"
                   R"("connection_id": {})",
                   cann_.thread, mode, level, id, item, execution.serial);
    };
    const auto [in_function, launch] = calls_of(execution);
    if (const Kernel* kernel = execution.operation->kernel) {
      const std::string function = fmt::format("aclnn{}", kernel->type);
      call("AscendCL@" + function, in_function, "ACL_OP", "acl", function, "0");
    }
    call("Node@launch", launch, "launch", "node", "0", device_name(execution));
    trace_.start_flow(cann_, flow_id(execution), launch.start);
  }

  // Operators are in the framework's own records.
  void write_activity(const HostActivity& activity) {
    const std::string_view name = name_of(activity.hindrance);
    if (activity.hindrance == Hindrance::synchronization) {
      const Track caller{TraceLayer::cann, capture_.main_thread()};
      trace_.slice(
          caller, fmt::format("AscendCL@{}", name), activity.time,
          R"("Thread Id": {}, "Mode": "ACL_RTS", "level": "acl", "id": "{}", "item_id": "0")",
          caller.thread, name);
    }
    if (activity.hindrance != Hindrance::collection || capture_.is_torch()) return;
    const Track collector{TraceLayer::collector, capture_.main_thread()};
    if (!std::exchange(collected_, true)) trace_.name_layer(collector.layer, "Python GC", "CPU");
    trace_.slice(collector, name, activity.time);
  }

  void write_overlap(const Overlap& overlap) {
    int thread = 0;
    for (const Intervals* intervals :
         {&overlap.computing, &overlap.communication, &overlap.exposed, &overlap.free}) {
      for (const Interval& time : *intervals) {
        trace_.slice({TraceLayer::overlap, thread}, overlap_threads.at(thread), time);
      }
      ++thread;
    }
  }

  const Capture& capture_;
  TraceFile trace_;
  Track python_;
  Track cann_;
  bool collected_ = false;
};

}  // namespace

std::unique_ptr<Writer> open_timeline(const Capture& capture) {
  return std::make_unique<TimelineWriter>(capture);
}

}  // namespace tracemill::synth
