#include <array>

#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

constexpr int queue_length = 64;
constexpr int nearly_full = 60;
constexpr int no_queue = -1;

struct Load {
  int queued;
  int cpu_percent;
};

struct DatasetOperator {
  std::string_view type;
  int workers;
  Load healthy;
  Load starved;  // The map cannot keep up, and the queues after it run dry.
};

// By id; each reads from the next.
constexpr std::array<DatasetOperator, 5> pipeline = {{
    {"DataQueueOp", 1, {no_queue, 4}, {no_queue, 2}},
    {"EpochCtrlOp", 1, {no_queue, 2}, {no_queue, 1}},
    {"BatchOp", 2, {nearly_full, 70}, {0, 44}},
    {"MapOp", 4, {nearly_full, 200}, {0, 380}},
    {"MindRecordOp", 4, {nearly_full, 110}, {nearly_full, 100}},
}};

class MindDataWriter final : public Writer {
 public:
  explicit MindDataWriter(const Capture& capture)
      : capture_(capture),
        starved_(capture.job().starved(capture.rank())),
        batches_(capture.framework_path("device_queue_profiling", "txt")) {}

  // Lines of type 0 give the milliseconds spent in the pipeline, in pushing, and in all; those of
  // type 1 the queue's length and size.
  void write(const Step& step) override {
    const std::int64_t waited = step.fetch.duration() / millisecond;
    batches_.print("0 0 {0} {2} {1}\n0 1 {0} 1 {1}\n0 2 {0} {3} {1}\n1 {4} {0} {5} {1}\n",
                   step.number - capture_.options().first_step + 1,
                   capture_.epoch_time(step.fetch.end) / millisecond, waited, waited + 1,
                   queue_length, starved_ ? 0 : nearly_full);
  }

  void finish() override {
    batches_.close();
    OutputFile queues(capture_.framework_path("pipeline_profiling", "json"));
    OutputFile processors(capture_.framework_path("minddata_cpu_utilization", "json"));
    queues.write(R"({"sampling_interval": 10, "op_info": [)");
    processors.write(R"({"cpu_processor_num": 192, "sampling_interval": 10, "op_info": [)");
    for (std::size_t id = 0; id < pipeline.size(); ++id) write_operator(id, queues, processors);
    for (OutputFile* file : {&queues, &processors}) {
      file->write("]}");
      file->close();
    }
  }

 private:
  void write_operator(std::size_t id, OutputFile& queues, OutputFile& processors) {
    const DatasetOperator& node = pipeline.at(id);
    const Load load = starved_ ? node.starved : node.healthy;
    const std::string_view separator = id == 0 ? "" : ", ";
    queues.print(R"({}{{"op_id": {}, "op_type": "{}", "num_workers": {}, )", separator, id,
                 node.type, node.workers);
    if (id + 1 < pipeline.size()) queues.print(R"("children": [{}], )", id + 1);
    if (load.queued == no_queue) {
      queues.write(R"("metrics": null})");
    } else {
      queues.print(R"("metrics": {{"output_queue": {{"length": {}, "size": [{}]}}}}}})",
                   queue_length, samples(load.queued));
    }
    // Drawn apart, since compilers evaluate arguments in different orders.
    const std::string system = samples(0);
    processors.print(
        R"({}{{"op_id": {}, "metrics": {{"user_utilization": [{}], "sys_utilization": [{}]}}}})",
        separator, id, samples(load.cpu_percent), system);
  }

  // Values at or a little above `level`.
  std::string samples(int level) {
    std::array<int, 12> values{};
    for (int& value : values) value = level + capture_.decoration(drawn_++, 4) / 3;
    return fmt::format("{}", fmt::join(values, ", "));
  }

  const Capture& capture_;
  bool starved_;
  OutputFile batches_;
  std::int64_t drawn_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_minddata(const Capture& capture) {
  return std::make_unique<MindDataWriter>(capture);
}

}  // namespace tracemill::synth
