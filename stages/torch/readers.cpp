// The readers whose records need no pairing.
#include <fmt/core.h>

#include "stages/memory/sizes.hpp"
#include "stages/torch/host_file.hpp"
#include "stages/torch/register.hpp"
#include "tracemill/ascend/capture.hpp"

namespace tracemill::torch {
namespace {

class OperatorReader {
 public:
  explicit OperatorReader(Context& context) : file_(context, role::torch_op_range) {}

  Routine finish() {
    const auto decode = [this](TlvRecord& record, Interner& intern) {
      return file_.timed(decode_operator(record, intern), record.offset());
    };
    return file_.read<Operator>(measure_operator, decode, file_.emitter());
  }

 private:
  HostFile file_;
};

class CollectionReader {
 public:
  explicit CollectionReader(Context& context) : file_(context, role::torch_gc_record) {}

  Routine finish() {
    const auto decode = [this](std::string_view bytes, std::uint64_t offset) {
      return file_.timed(decode_collection(bytes), offset);
    };
    return file_.read_bare<Collection>(collection_size, decode, file_.emitter());
  }

 private:
  HostFile file_;
};

// An allocator's totals can dip below 0 when recording starts with blocks in use.
bool has_possible_sizes(const MemoryEvent& event) {
  const auto is_size = [](std::int64_t bytes) {
    return bytes >= -memory::max_bytes && bytes <= memory::max_bytes;
  };
  return is_size(event.bytes) && is_size(event.allocated_bytes) && is_size(event.reserved_bytes) &&
         is_size(event.active_bytes);
}

class MemoryReader {
 public:
  explicit MemoryReader(Context& context)
      : file_(context, role::torch_memory_usage),
        info_(info_of(context.capture())),
        device_(context.capture().device),
        device_label_(context.symbols().intern(memory::device_label(device_))) {}

  Routine finish() {
    return file_.read<MemoryEvent>(
        measure_memory,
        [this](TlvRecord& record, Interner& intern) { return decode(record, intern); },
        file_.emitter());
  }

 private:
  std::optional<MemoryEvent> decode(TlvRecord& record, Interner& intern) const {
    const std::optional<Ticked<MemoryUsage>> ticked = decode_memory(record);
    if (!ticked) {
      const bool is_oldest = record.fixed_size() == oldest_memory_size;
      file_.report(is_oldest ? torch_file_undecoded : impossible_record, record.offset(),
                   fmt::format("has a record of {} bytes, {} layout, which is not decoded; {}",
                               record.fixed_size(), is_oldest ? "torch_npu 5.0's" : "an unknown",
                               torch_analyse_advice));
      return std::nullopt;
    }
    auto [event, device_type, device] = ticked->record;
    if (device_type != MemoryUsage::npu) return std::nullopt;
    if (info_.shares_export && device != device_) return std::nullopt;
    if (!has_possible_sizes(event) || event.action > MemoryEvent::release_active) {
      file_.report(impossible_record, record.offset(),
                   "skipped a record with an impossible size or action");
      return std::nullopt;
    }
    const std::optional<Interval> time = file_.time_of(*ticked, record.offset());
    if (!time) return std::nullopt;
    event.time = time->start;
    // The record counts among the devices that the process could see.
    const bool knows_device = info_.has_prof_folder && device_ >= 0;
    event.device = knows_device ? device_label_ : intern(memory::device_label(device));
    return event;
  }

  HostFile file_;
  CaptureInfo info_;
  int device_;
  Symbol device_label_;
};

}  // namespace

void register_readers(Registry& registry) {
  registry
      .add<OperatorReader>("torch_operator_reader", Scope::capture,
                           "Reads torch_npu's host operators, in torch.op_range.")
      .output<Operator>("the operators, in file order")
      .only_if(has_file<role::torch_op_range>);
  registry
      .add<CollectionReader>("torch_gc_reader", Scope::capture,
                             "Reads the runs of Python's garbage collector, in torch.gc_record.")
      .output<Collection>("the runs, in file order")
      .only_if(has_file<role::torch_gc_record>);
  registry
      .add<MemoryReader>("torch_memory_reader", Scope::capture,
                         "Reads torch.memory_usage, the log of torch_npu's allocators.")
      .output<MemoryEvent>("the NPU's events in file order, which is not time order")
      .only_if(has_file<role::torch_memory_usage>);
}

}  // namespace tracemill::torch
