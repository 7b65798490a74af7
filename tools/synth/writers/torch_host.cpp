// torch_npu's records of the host. An operator on the main thread, or on the autograd engine's,
// enqueues each launch, and the launch thread dequeues it.
#include <optional>

#include "tools/synth/writers/tlv_record.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

constexpr std::int64_t no_sequence = -1;
constexpr std::uint64_t step_function_key = 1;

struct TorchOperator {
  std::string_view name;
  int thread;
  Interval time;
  std::int64_t sequence = no_sequence;
  int forward_thread = 0;
  std::string_view shapes;
};

enum class MarkKind { enqueue = 0, dequeue = 2 };  // each end is one more than its start

class TorchHostWriter final : public Writer {
 public:
  explicit TorchHostWriter(const Capture& capture)
      : capture_(capture),
        operators_(capture.framework_path("torch.op_range")),
        marks_(capture.framework_path("torch.op_mark")),
        python_calls_(capture.framework_path("torch.python_tracer_func")) {
    write_file(capture.framework_path("torch.python_tracer_hash"),
               TlvRecord()
                   .put<std::uint64_t>(step_function_key)
                   .field(2, "train/loop.py(88): step")
                   .bytes());
  }

  void write(const Step& step) override {
    const int main = capture_.main_thread();
    awaiting_backward_.clear();
    for (const Execution& execution : step.executions) write_launch(execution);
    for (const HostActivity& activity : step.activities) write_activity(activity);
    add({"aten::item", main, step.synchronize});
    write_frame({step.marker.start + tick, step.marker.end - tick});
    if (capture_.options().inference) return;
    add({"enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", main, step.fetch});
    add({fmt::format("ProfilerStep#{}", step.number), main, step.marker});
  }

  void finish() override {
    for (OutputFile* file : {&operators_, &marks_, &python_calls_}) file->close();
    if (collections_) collections_->close();
  }

 private:
  void add(const TorchOperator& call) {
    enum Field { name = 2, input_types, input_shapes };
    constexpr int scope = 0;
    constexpr bool is_async = false;
    TlvRecord record;
    record
        .put<std::int64_t>(capture_.ticks(call.time.start), capture_.ticks(call.time.end),
                           call.sequence, capture_.process(), call.thread, call.thread,
                           call.forward_thread)
        .put<std::uint8_t>(scope, is_async)
        .field(name, call.name);
    if (!call.shapes.empty()) {
      record.field(input_types, "c10::BFloat16").field(input_shapes, call.shapes);
    }
    operators_.write(record.bytes());
  }

  void add_task(MarkKind kind, std::string_view name, int thread, Interval time, std::int64_t id) {
    int number = static_cast<int>(kind);
    for (const Nanoseconds moment : {time.start, time.end}) {
      marks_.write(
          TlvRecord()
              .put<std::int64_t>(capture_.ticks(moment), number++, id, thread, capture_.process())
              .field(1, name)
              .bytes());
    }
  }

  void write_launch(const Execution& execution) {
    const Operation& operation = *execution.operation;
    const Kernel* kernel = operation.kernel;
    const int thread = capture_.caller_of(operation);
    const std::string task = (kernel != nullptr ? "aclnn" : "Hccl") + operation.host_name;
    const Nanoseconds end = execution.prepare.end;
    add_task(MarkKind::enqueue, task, thread, {end - 40 * tick, end - 20 * tick},
             execution.serial + 1);
    add_task(MarkKind::dequeue, task, capture_.launch_thread(), execution.launch,
             execution.serial + 1);
    add({task, thread, {end - 50 * tick, end - 10 * tick}});

    const std::string name = (kernel != nullptr ? "aten::" : "c10d::") + operation.host_name;
    const std::string shapes =
        kernel != nullptr ? capture_.shapes(kernel->input_shapes, execution) : "";
    TorchOperator call{.name = name, .thread = thread, .time = execution.prepare, .shapes = shapes};
    if (operation.phase == Phase::forward) {
      call.sequence = awaiting_backward_.emplace_back(execution.serial);
    } else if (operation.phase == Phase::backward && !awaiting_backward_.empty()) {
      call.sequence = awaiting_backward_.back();
      call.forward_thread = 1;
      awaiting_backward_.pop_back();
    }
    add(call);
  }

  void write_activity(const HostActivity& activity) {
    const int main = capture_.main_thread();
    if (activity.hindrance == Hindrance::host_operator) {
      add({fmt::format("aten::{}", name_of(activity.hindrance)), main, activity.time});
    } else if (activity.hindrance == Hindrance::synchronization) {
      add({"aten::item", main, activity.time});
    } else if (activity.hindrance == Hindrance::collection) {
      // As torch_npu does, so that no file is empty.
      if (!collections_) collections_.emplace(capture_.framework_path("torch.gc_record"));
      collections_->write(TlvRecord()
                              .put<std::int64_t>(capture_.process(),
                                                 capture_.ticks(activity.time.start),
                                                 capture_.ticks(activity.time.end))
                              .body());
    }
  }

  void write_frame(Interval time) {
    int tag = 0;  // a call, and then its return
    for (const Nanoseconds moment : {time.start, time.end}) {
      python_calls_.write(TlvRecord()
                              .put<std::int64_t>(capture_.ticks(moment), capture_.main_thread(),
                                                 capture_.process(), step_function_key)
                              .put<std::uint8_t>(tag++)
                              .body());
    }
  }

  const Capture& capture_;
  OutputFile operators_;
  OutputFile marks_;
  OutputFile python_calls_;
  std::optional<OutputFile> collections_;
  std::vector<std::int64_t> awaiting_backward_;  // sequence numbers
};

}  // namespace

std::unique_ptr<Writer> open_torch_host(const Capture& capture) {
  return std::make_unique<TorchHostWriter>(capture);
}

}  // namespace tracemill::synth
