// torch_npu's records of the host. An operator on the main thread, or on the autograd engine's,
// enqueues each launch, and the launch thread dequeues it.
#include <memory>
#include <string>
#include <vector>

#include "tools/synth/writers/torch_recorder.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

class TorchHostWriter final : public Writer {
 public:
  explicit TorchHostWriter(const Capture& capture)
      : capture_(capture),
        recorder_(capture.database() != nullptr ? open_torch_tables(capture)
                                                : open_torch_files(capture)) {}

  void write(const Step& step) override {
    const int main = capture_.main_thread();
    awaiting_backward_.clear();
    for (const Execution& execution : step.executions) write_launch(execution);
    for (const HostActivity& activity : step.activities) write_activity(activity);
    add({"aten::item", main, step.synchronize});
    recorder_->add_frame({step.marker.start + tick, step.marker.end - tick});
    if (capture_.options().inference) return;
    add({"enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", main, step.fetch});
    add({fmt::format("ProfilerStep#{}", step.number), main, step.marker});
  }

  void finish() override { recorder_->finish(); }

 private:
  void add(const TorchOperator& call) { recorder_->add(call); }

  void write_launch(const Execution& execution) {
    const Operation& operation = *execution.operation;
    const Kernel* kernel = operation.kernel;
    const int thread = capture_.caller_of(operation);
    const std::string task = (kernel != nullptr ? "aclnn" : "Hccl") + operation.host_name;
    const Nanoseconds end = execution.prepare.end;
    recorder_->add_task(MarkKind::enqueue, task, thread, {end - 40 * tick, end - 20 * tick},
                        execution.serial + 1);
    recorder_->add_task(MarkKind::dequeue, task, capture_.launch_thread(), execution.launch,
                        execution.serial + 1);
    add({.name = task,
         .thread = thread,
         .time = {end - 50 * tick, end - 10 * tick},
         .launched = &execution});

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
      recorder_->add_collection(activity.time);
    }
  }

  const Capture& capture_;
  std::unique_ptr<TorchRecorder> recorder_;
  std::vector<std::int64_t> awaiting_backward_;  // sequence numbers
};

}  // namespace

std::unique_ptr<Writer> open_torch_host(const Capture& capture) {
  return std::make_unique<TorchHostWriter>(capture);
}

}  // namespace tracemill::synth
