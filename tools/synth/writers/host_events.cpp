#include <optional>

#include "tools/synth/writers/host_event.hpp"
#include "tools/synth/writers/tlv_record.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

constexpr HostCategory python_observed{Naming::indexed, "Python", "PythonObserved", 5, 53};
constexpr HostCategory kernel_resize{Naming::indexed, "Kernel", "KernelResize", 4, 2};
constexpr HostCategory frontend_task{Naming::indexed, "PynativeFramework", "PyNativeFrontendTask",
                                     3, 29};
constexpr HostCategory aclnn_run{Naming::indexed, "PynativeFramework", "AclnnRunOp", 3, 63};
constexpr HostCategory other{Naming::indexed, "Other", "Default", 7, 0};
constexpr HostCategory mstx_range{Naming::graph_data, "Mstx", "RangeStart"};
constexpr HostCategory iterator{Naming::graph_data, "Dataset", "Iterator"};
constexpr HostCategory map_operator{Naming::graph_data, "Dataset", "MapOp"};
constexpr HostCategory sync_stream{.naming = Naming::stage, .stage_index = 9};
constexpr HostCategory python_stack{Naming::stack};
constexpr HostCategory flow_start{Naming::flow_start};

Interval inside(Interval time) {
  constexpr Nanoseconds margin = 20 * tick;
  return {time.start + margin, time.end - margin};
}

// An event is recorded when it ends, so the file is not in order of start.
class HostEventWriter final : public Writer {
 public:
  explicit HostEventWriter(const Capture& capture)
      : capture_(capture),
        ranges_(capture.framework_path(capture.options().version == Version::v2_5
                                           ? fmt::format("op_range_{}", capture.rank())
                                           : "mindspore.op_range")),
        cpu_operators_(capture.framework_path("cpu_op_execute_timestamp", "txt")) {
    if (capture.options().version == Version::v2_7) {
      shapes_.emplace(capture.framework_path("mindspore.record_shapes"));
    }
    cpu_operators_.write("Default/network-WithLossCell/ids-Shape/Shape-op1;HostCpuOps;");
  }

  void write(const Step& step) override {
    step_ = step.number;
    for (const Execution& execution : step.executions) write_launch(execution);

    const int main = capture_.main_thread();
    for (const HostActivity& activity : step.activities) {
      if (activity.hindrance == Hindrance::host_operator) {
        add({frontend_task, name_of(activity.hindrance), main, activity.time});
      } else if (activity.hindrance == Hindrance::synchronization) {
        add({sync_stream, "SyncStream", main, activity.time});
      }
    }
    if (capture_.options().inference) {
      add({sync_stream, "SyncStream", main, step.synchronize});
    } else {
      write_training_loop(step);
    }
    cpu_operators_.print("{},0.004,{} ", capture_.epoch_time(step.fetch.end), main);
  }

  void finish() override {
    ranges_.close();
    cpu_operators_.write("\n");
    cpu_operators_.close();
    if (shapes_) shapes_->close();
  }

 private:
  void add(const HostEvent& event) { ranges_.write(event.encode(capture_, step_)); }

  void write_training_loop(const Step& step) {
    const int main = capture_.main_thread();
    const Nanoseconds start = step.marker.start;
    add({mstx_range, "batch", main, {start + microsecond, start + 3 * microsecond}});
    add({iterator, "GetNext", main, step.fetch});
    add({map_operator, "WorkerProcess", capture_.dataset_thread(), inside(step.fetch), no_flow,
         "TensorRowFlags:Data;worker:0"});
    add({sync_stream, "SyncStream", main, step.synchronize});
    add({other, "StepEnd", main, {step.synchronize.end, step.synchronize.end}});
    add({python_stack, "train/loop.py(88): step", main, inside(step.marker)});
    add({python_observed, fmt::format("ProfilerStep#{}", step.number), main, step.marker});
  }

  void write_launch(const Execution& execution) {
    const Kernel* kernel = execution.operation->kernel;
    const HostEvent launch = launch_event(capture_, execution);
    if (capture_.options().eager) {
      const Nanoseconds handed_over = inside(execution.prepare).end;
      add({flow_start,
           "flow",
           capture_.main_thread(),
           {handed_over, handed_over + tick},
           launch.flow});
      add({frontend_task, launch.name, capture_.main_thread(), execution.prepare});
    } else if (kernel != nullptr && kernel->core == "MIX_AIC") {
      add({kernel_resize, launch.name, launch.thread, execution.prepare});
    }
    if (kernel != nullptr) {
      add({aclnn_run, fmt::format("aclnn{}", kernel->type), launch.thread, inside(launch.time)});
      if (shapes_) write_shapes(execution);
    }
    add(launch);
  }

  void write_shapes(const Execution& execution) {
    const Kernel& kernel = *execution.operation->kernel;
    enum Field { name, input_shapes, input_types };
    shapes_->write(TlvRecord()
                       .field(name, kernel.type)
                       .field(input_shapes, capture_.shapes(kernel.input_shapes, execution))
                       .field(input_types, "BFloat16")
                       .bytes());
  }

  const Capture& capture_;
  OutputFile ranges_;
  OutputFile cpu_operators_;
  std::optional<OutputFile> shapes_;
  int step_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_host_events(const Capture& capture) {
  return std::make_unique<HostEventWriter>(capture);
}

}  // namespace tracemill::synth
