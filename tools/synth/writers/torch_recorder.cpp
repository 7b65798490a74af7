#include "tools/synth/writers/torch_recorder.hpp"

#include <string>
#include <vector>

#include "tools/synth/writers/database_file.hpp"
#include "tools/synth/writers/tlv_record.hpp"

namespace tracemill::synth {
namespace {

constexpr std::uint64_t step_function_key = 1;
constexpr std::string_view input_type = "c10::BFloat16";

class TorchFiles final : public TorchRecorder {
 public:
  explicit TorchFiles(const Capture& capture)
      : capture_(capture),
        operators_(capture.framework_path("torch.op_range")),
        marks_(capture.framework_path("torch.op_mark")),
        python_calls_(capture.framework_path("torch.python_tracer_func")) {
    write_file(capture.framework_path("torch.python_tracer_hash"),
               TlvRecord().put<std::uint64_t>(step_function_key).field(2, step_function).bytes());
  }

  void add(const TorchOperator& call) override {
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
    if (!call.shapes.empty())
      record.field(input_types, input_type).field(input_shapes, call.shapes);
    operators_.write(record.bytes());
  }

  void add_task(MarkKind kind, std::string_view name, int thread, Interval time,
                std::int64_t id) override {
    int number = static_cast<int>(kind);
    for (const Nanoseconds moment : {time.start, time.end}) {
      marks_.write(
          TlvRecord()
              .put<std::int64_t>(capture_.ticks(moment), number++, id, thread, capture_.process())
              .field(1, name)
              .bytes());
    }
  }

  void add_collection(Interval time) override {
    // As torch_npu does, so that no file is empty.
    if (!collections_) collections_.emplace(capture_.framework_path("torch.gc_record"));
    collections_->write(TlvRecord()
                            .put<std::int64_t>(capture_.process(), capture_.ticks(time.start),
                                               capture_.ticks(time.end))
                            .body());
  }

  void add_frame(Interval time) override {
    int tag = 0;  // a call, and then its return
    for (const Nanoseconds moment : {time.start, time.end}) {
      python_calls_.write(TlvRecord()
                              .put<std::int64_t>(capture_.ticks(moment), capture_.main_thread(),
                                                 capture_.process(), step_function_key)
                              .put<std::uint8_t>(tag++)
                              .body());
    }
  }

  void finish() override {
    for (OutputFile* file : {&operators_, &marks_, &python_calls_}) file->close();
    if (collections_) collections_->close();
  }

 private:
  const Capture& capture_;
  OutputFile operators_;
  OutputFile marks_;
  OutputFile python_calls_;
  std::optional<OutputFile> collections_;
};

class TorchTables final : public TorchRecorder {
 public:
  explicit TorchTables(const Capture& capture) : capture_(capture) {}

  void add(const TorchOperator& call) override {
    // The flows to the backward pass and to the device are numbered apart.
    constexpr std::int64_t first_backward_flow = std::int64_t{1} << 40;
    std::optional<std::int64_t> connection;
    if (call.sequence != no_sequence) connection = first_backward_flow + call.sequence;
    if (call.launched != nullptr) connection = capture_.connection_of(*call.launched);
    add_row(operator_type, call, connection);
  }

  void add_task(MarkKind kind, std::string_view name, int thread, Interval time,
                std::int64_t id) override {
    const std::string full =
        fmt::format("{}@{}", kind == MarkKind::enqueue ? "Enqueue" : "Dequeue", name);
    add_row(queue_type, {full, thread, time}, id);
  }

  // GC_RECORD is written with the tasks, for either framework.
  void add_collection(Interval /*time*/) override {}

  void add_frame(Interval time) override {
    add_row(trace_type, {step_function, capture_.main_thread(), time}, std::nullopt);
  }

  void finish() override {}

 private:
  enum CallType { operator_type = 50001, queue_type, trace_type };

  void add_row(CallType type, const TorchOperator& call, std::optional<std::int64_t> connection) {
    using Id = std::optional<std::int64_t>;
    const Id id = connection ? Id(file_.next_id()) : std::nullopt;
    if (id) connections_.add(id, connection);
    const auto if_shaped = [&](std::string_view text) {
      return call.shapes.empty() ? std::nullopt : Id(file_.string(text));
    };
    calls_.add(capture_.epoch_time(call.time.start), capture_.epoch_time(call.time.end),
               capture_.global_thread(call.thread), id, file_.string(call.name), call.sequence,
               call.forward_thread, if_shaped(input_type), if_shaped(call.shapes), int{type});
  }

  const Capture& capture_;
  DatabaseFile& file_ = *capture_.database();
  // Its times are text in real ones too.
  DatabaseTable& calls_ = file_.table(
      "PYTORCH_API",
      "startNs TEXT, endNs TEXT, globalTid INTEGER, connectionId INTEGER, name INTEGER, "
      "sequenceNumber INTEGER, fwdThreadId INTEGER, inputDtypes INTEGER, inputShapes INTEGER, "
      "type INTEGER");
  DatabaseTable& connections_ = file_.table("CONNECTION_IDS", "id INTEGER, connectionId INTEGER");
};

}  // namespace

std::unique_ptr<TorchRecorder> open_torch_files(const Capture& capture) {
  return std::make_unique<TorchFiles>(capture);
}

std::unique_ptr<TorchRecorder> open_torch_tables(const Capture& capture) {
  return std::make_unique<TorchTables>(capture);
}

}  // namespace tracemill::synth
