#include <limits>

#include "stages/memory/register.hpp"
#include "stages/memory/sizes.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/tlv_reader.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind impossible_record{"memory_record_impossible", Severity::damage};

constexpr std::size_t fixed_size = 100;
constexpr std::size_t owner_field = 13;
constexpr std::size_t owner_field_in_v25 = 3;
constexpr std::uint64_t size_of_a_free = std::numeric_limits<std::uint64_t>::max();

PoolEvent decode_fixed_part(TlvRecord& record) {
  PoolEvent event;
  event.device = record.take<std::int32_t>();
  record.take<std::uint64_t>();  // thread
  record.take<std::uint64_t>();  // process
  event.time = record.take<std::int64_t>();
  event.address = record.take<std::uint64_t>();
  const auto size = record.take<std::uint64_t>();
  event.is_free = size == size_of_a_free;
  event.bytes = event.is_free ? 0 : static_cast<std::int64_t>(size);
  event.pool_used_bytes = record.take<std::int64_t>();
  record.take<std::uint64_t>();  // the pool's peak
  event.pool_reserved_bytes = record.take<std::int64_t>();
  record.take<std::uint64_t>();  // held by events
  record.take<std::uint64_t>();  // freed eagerly
  event.stream_pointer = record.take<std::uint64_t>();
  return event;
}

bool is_possible(const PoolEvent& event) {
  const auto is_size = [](std::int64_t bytes) { return bytes >= 0 && bytes <= memory::max_bytes; };
  return event.time >= 0 && is_size(event.bytes) && is_size(event.pool_used_bytes) &&
         is_size(event.pool_reserved_bytes);
}

class MemoryUsageReader {
 public:
  explicit MemoryUsageReader(Context& context)
      : context_(context), info_(info_of(context.capture())) {}

  Routine finish() {
    const std::vector<const InputFile*> files = context_.capture().files_of(role::memory_usage);
    for (const InputFile* file : files) {
      Routine reading = read_tlv<PoolEvent>(context_, *file, fixed_size,
                                            [this, file](TlvRecord& record, Interner& intern) {
                                              return decode(*file, record, intern);
                                            });
      co_yield reading;
    }
  }

 private:
  std::optional<PoolEvent> decode(const InputFile& file, TlvRecord& record,
                                  Interner& intern) const {
    PoolEvent event = decode_fixed_part(record);
    if (!is_possible(event)) {
      context_.report(impossible_record, {.file = file.name, .byte = record.offset()},
                      "has a record with an impossible time or size; skipped it");
      return std::nullopt;
    }
    if (info_.shares_export && event.device != device_) return std::nullopt;
    const bool is_v25 = is_v25_ || (info_.mindspore_version.empty() && !record.has(owner_field));
    event.owner = intern(record.text(is_v25 ? owner_field_in_v25 : owner_field));
    return event;
  }

  Context& context_;
  CaptureInfo info_;
  bool is_v25_ = info_.mindspore_older_than(2, 6);
  int device_ = context_.capture().device;
};

}  // namespace

void register_memory_usage_reader(Registry& registry) {
  registry
      .add<MemoryUsageReader>("memory_usage_reader", Scope::capture,
                              "Reads mindspore.memory_usage, the log of the device's memory pool.")
      .output<PoolEvent>("allocations and frees in file order, which is not time order");
}

}  // namespace tracemill
