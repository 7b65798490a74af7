#include <algorithm>
#include <limits>
#include <optional>

#include "tools/synth/writers/database_memory.hpp"
#include "tools/synth/writers/tlv_record.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

constexpr std::int64_t weight_bytes = 3072 * mebibyte;
constexpr std::int64_t pool_growth = 1024 * mebibyte;
constexpr std::int64_t alignment = 512;
constexpr std::uint64_t pool_address = 0x12c0'0000'0000;
constexpr std::uint64_t stream_pointer = 0x357c'95f0;
constexpr std::uint64_t free_marker = std::numeric_limits<std::uint64_t>::max();
constexpr int pool_sampling_period = 16;

enum class TorchAction { allocate, release, end_use };

// The export's tables of the device's memory.
class MemoryTables {
 public:
  explicit MemoryTables(const Capture& capture)
      : capture_(capture),
        components_(capture.export_path("memory_record")),
        device_(capture.export_path("npu_mem")),
        modules_(capture.export_path("npu_module_mem")) {
    components_.write(
        "Device_id,Component,Timestamp(us),Total Allocated(KB),Total Reserved(KB),Device\n");
    device_.write("Device_id,event,ddr(KB),hbm(KB),memory(KB),timestamp(us)\n");
    modules_.write("Device_id,Component,Timestamp(us),Total Reserved(KB),Device\n");
  }

  void sample(Nanoseconds time, std::int64_t reserved) {
    constexpr std::int64_t driver_kibibytes = 3 * mebibyte;
    const int device = capture_.device();
    const Microseconds now = capture_.timestamp(time);
    const std::int64_t kibibytes = reserved / kibibyte;
    components_.print("{0},GE,{1}\t,1024.0,20480.0,NPU:{0}\n", device, now);
    device_.print("{0},APP,0.0,{2}.0,{2}.0,{1}\t\n{0},Device,0.0,{3}.0,{3}.0,{1}\t\n", device, now,
                  kibibytes, kibibytes + driver_kibibytes);
    modules_.print("{0},HCCL,{1}\t,409600.0,NPU:{0}\n", device, now);
  }

  void close() {
    for (OutputFile* file : {&components_, &device_, &modules_}) file->close();
  }

 private:
  const Capture& capture_;
  OutputFile components_;
  OutputFile device_;
  OutputFile modules_;
};

// The device's pool as a stack: forward kernels keep their outputs until a backward kernel is done
// with them, and everything else is given back at once.
class MemoryWriter final : public Writer {
 public:
  explicit MemoryWriter(const Capture& capture)
      : capture_(capture), in_use_(aligned(weight_bytes)), peak_(in_use_) {
    if (capture.database() != nullptr) database_.emplace(capture);
    if (!capture.is_torch() || !database_) {
      usage_.emplace(capture.framework_path(capture.is_torch() ? "torch.memory_usage"
                                                               : "mindspore.memory_usage"));
    }
    if (!capture.is_torch()) {
      pool_.emplace(capture.framework_path("cpu_ms_memory_record", "txt"));
      pool_->write("Timestamp(ns),Total Allocated(Byte),Total Reserved(Byte),Total Active(Byte)\n");
    }
    if (!capture.options().raw && !database_) tables_.emplace(capture);
  }

  void write(const Step& step) override {
    for (const Execution& execution : step.executions) {
      if (execution.is_kernel()) run_kernel(execution);
    }
    for (Nanoseconds time = step.synchronize.end; !blocks_.empty(); ++time) release(time);
    // Frees come from another thread's buffer, so the file is not in time order.
    if (usage_) usage_->write(std::exchange(frees_, {}));
    if (tables_) tables_->sample(step.marker.end, reserved());
    if (database_) database_->sample(step.marker.end, reserved());
  }

  void finish() override {
    if (usage_) usage_->close();
    if (tables_) tables_->close();
    if (pool_) pool_->close();
  }

 private:
  std::int64_t aligned(std::int64_t bytes) const {
    return scaled(bytes, capture_.options().memory_scale) / alignment * alignment;
  }

  std::int64_t reserved() const { return (peak_ / pool_growth + 1) * pool_growth; }

  void run_kernel(const Execution& execution) {
    const Operation& operation = *execution.operation;
    caller_ = capture_.caller_of(operation);
    const bool workspace = operation.kernel->uses_cube() && operation.phase == Phase::forward;
    const std::int64_t bytes = (operation.kernel->uses_cube() ? 48 : 16) * mebibyte;
    allocate(execution.prepare.start + 101, aligned(bytes), operation.device_name);
    if (workspace)
      allocate(execution.prepare.start + 703, aligned(bytes / 4), operation.device_name);
    if (pool_ && execution.serial % pool_sampling_period == 0) {
      pool_->print("{0},{1},{2},{1}\n", capture_.epoch_time(execution.launch.start), in_use_,
                   reserved());
    }
    if (workspace || operation.phase != Phase::forward) release(execution.launch.end - 307);
    if (operation.phase == Phase::backward && !blocks_.empty()) release(execution.launch.end - 109);
  }

  void allocate(Nanoseconds time, std::int64_t bytes, std::string_view owner) {
    const std::uint64_t address = pool_address + in_use_;
    blocks_.push_back(bytes);
    in_use_ += bytes;
    peak_ = std::max(peak_, in_use_);
    if (!usage_) return database_->allocate(owner, bytes, {time, in_use_, reserved()});
    usage_->write(capture_.is_torch() ? torch_record(time, address, bytes, TorchAction::allocate)
                                      : record(time, address, bytes, owner));
  }

  void release(Nanoseconds time) {
    const std::int64_t bytes = blocks_.back();
    blocks_.pop_back();
    in_use_ -= bytes;
    if (!usage_) return database_->release({time, in_use_, reserved()});
    const std::uint64_t address = pool_address + in_use_;
    if (!capture_.is_torch()) {
      frees_ += record(time, address, free_marker, "");
      return;
    }
    for (const TorchAction action : {TorchAction::release, TorchAction::end_use}) {
      frees_ += torch_record(time, address, -bytes, action);
    }
  }

  std::string torch_record(Nanoseconds time, std::uint64_t address, std::int64_t size,
                           TorchAction action) const {
    constexpr int npu = 20;
    constexpr int caching_component = 0;
    constexpr int own_allocator = 0;
    return TlvRecord()
        .put<std::int64_t>(address, capture_.ticks(time), size, in_use_, reserved(), in_use_,
                           stream_pointer)
        .put<std::uint8_t>(npu, capture_.device(), caching_component, action, own_allocator)
        .put<std::uint64_t>(caller_, capture_.process())
        .bytes();
  }

  std::string record(Nanoseconds time, std::uint64_t address, std::uint64_t size,
                     std::string_view owner) const {
    constexpr int held_by_events = 0;
    constexpr int eagerly_freed = 0;
    constexpr int stream = 0;
    constexpr bool persistent = false;
    constexpr int allocation_type = 0;
    const int run_mode = capture_.options().eager ? 1 : 0;
    const std::uint16_t owner_field = capture_.options().version == Version::v2_5 ? 3 : 13;
    return TlvRecord()
        .put<std::int32_t>(capture_.device())
        .put<std::uint64_t>(capture_.launch_thread(), capture_.process(), capture_.epoch_time(time),
                            address, size, in_use_, peak_, reserved(), held_by_events,
                            eagerly_freed, stream_pointer)
        .put<std::uint32_t>(stream)
        .put<std::uint8_t>(persistent, persistent, run_mode, allocation_type)
        .field(owner_field, owner)
        .bytes();
  }

  const Capture& capture_;
  std::optional<OutputFile> usage_;  // Unless the database has the blocks.
  std::optional<DatabaseMemory> database_;
  std::optional<OutputFile> pool_;
  std::optional<MemoryTables> tables_;
  std::vector<std::int64_t> blocks_;
  std::string frees_;
  int caller_ = 0;
  std::int64_t in_use_;
  std::int64_t peak_;
};

}  // namespace

std::unique_ptr<Writer> open_memory(const Capture& capture) {
  return std::make_unique<MemoryWriter>(capture);
}

}  // namespace tracemill::synth
