// The readers of MindSpore's binary files of host events.
#include "stages/formats/op_range.hpp"
#include "stages/timeline/framework.hpp"
#include "stages/timeline/host_clock.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/tlv_reader.hpp"

namespace tracemill::timeline {
namespace {

using op_range::Layout;

class OpRangeReader {
 public:
  explicit OpRangeReader(Context& context) : context_(context) {}

  Routine finish() {
    const auto files = files_with_layouts();
    if (files.empty()) co_return;
    clock_ = HostClock::of_capture(context_);
    for (const auto& entry : files) {
      Routine reading = read(*entry.first, entry.second);
      co_yield reading;
    }
  }

 private:
  std::vector<std::pair<const InputFile*, Layout>> files_with_layouts() const {
    constexpr int major = 2;
    constexpr int minor = 7;
    const Capture& capture = context_.capture();
    const bool is_v26 = info_of(capture).mindspore_older_than(major, minor);
    std::vector<std::pair<const InputFile*, Layout>> files;
    for (const InputFile* file : capture.files_of(role::op_range)) {
      files.emplace_back(file, is_v26 ? Layout::v26 : Layout::v27);
    }
    for (const InputFile* file : capture.files_of(role::op_range_v25)) {
      files.emplace_back(file, Layout::v25);
    }
    return files;
  }

  Routine read(const InputFile& file, Layout layout) {
    return read_tlv<HostRange>(context_, file, op_range::fixed_size(layout),
                               [this, &file, layout](TlvRecord& record, Interner& intern) {
                                 return in_time(op_range::decode(record, layout, intern), file,
                                                record.offset());
                               });
  }

  std::optional<HostRange> in_time(op_range::Decoded decoded, const InputFile& file,
                                   std::uint64_t offset) const {
    // Only the start of a flow is used, so its end may be anything.
    if (decoded.range.name == mindspore.flow_range) decoded.end_tick = decoded.start_tick;
    const std::optional<Interval> time =
        clock_.span_of(decoded.start_tick, decoded.end_tick, context_, file, offset);
    if (!time) return std::nullopt;
    decoded.range.start = time->start;
    decoded.range.duration = time->length();
    return decoded.range;
  }

  Context& context_;
  HostClock clock_;
};

OperatorShapes decode_shapes(TlvRecord& record, Interner& intern) {
  enum Field : std::size_t { name, input_shapes, input_types };
  return {.name = intern(record.text(name)),
          .input_shapes = intern(record.text(input_shapes)),
          .input_types = intern(record.text(input_types))};
}

class RecordShapesReader {
 public:
  explicit RecordShapesReader(Context& context) : context_(context) {}

  Routine finish() {
    for (const InputFile* file : context_.capture().files_of(role::record_shapes)) {
      Routine reading = read_tlv<OperatorShapes>(context_, *file, 0, &decode_shapes);
      co_yield reading;
    }
  }

 private:
  Context& context_;
};

}  // namespace

void register_mindspore_readers(Registry& registry) {
  registry
      .add<OpRangeReader>("op_range_reader", Scope::capture,
                          "Reads MindSpore's host events (mindspore.op_range, or op_range_<rank> "
                          "from 2.5) and puts their ticks on the timeline's clock.")
      .output<HostRange>("the host events, in file order");
  registry
      .add<RecordShapesReader>("record_shapes_reader", Scope::capture,
                               "Reads the input shapes in mindspore.record_shapes.")
      .output<OperatorShapes>("a record for each operator call, in file order");
}

}  // namespace tracemill::timeline
