#include "stages/memory/register.hpp"
#include "stages/memory/sizes.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

class AllocationColumns {
 public:
  explicit AllocationColumns(const CsvTable& table) : table_(table) {}

  static CsvSpec spec() { return {.columns = {name, size, allocation_time}}; }

  Allocation operator()(CsvRows& row, Interner& intern) const {
    const std::optional<Nanoseconds> allocated = row.timestamp(allocation_time_);
    const std::optional<Nanoseconds> released = row.timestamp(release_time_);
    const auto pool_bytes = [&](std::size_t column, std::optional<Nanoseconds> time) {
      return memory::read_bytes(row, column, memory::Unit::megabytes, time.has_value());
    };
    return {
        .name = intern(row.text(name_)),
        .device = intern(row.text(device_)),
        .bytes = memory::read_bytes(row, size_, memory::Unit::kilobytes, true),
        .allocation_time = allocated,
        .release_time = released,
        .used_bytes_at_allocation = pool_bytes(used_at_allocation_, allocated),
        .reserved_bytes_at_allocation = pool_bytes(reserved_at_allocation_, allocated),
        .used_bytes_at_release = pool_bytes(used_at_release_, released),
        .reserved_bytes_at_release = pool_bytes(reserved_at_release_, released),
        // Only a label, so no spelling of it is worth losing the row for.
        .stream_pointer = static_cast<std::uint64_t>(parse_integer(row.text(stream_)).value_or(0))};
  }

 private:
  static constexpr CsvColumn name{.name = "Name", .required = true};
  static constexpr CsvColumn size{.name = "Size(KB)", .required = true};
  static constexpr CsvColumn allocation_time{.name = "Allocation Time(us)", .required = true};

  const CsvTable& table_;
  std::size_t name_ = table_.column(name.name);
  std::size_t size_ = table_.column(size.name);
  std::size_t allocation_time_ = table_.column(allocation_time.name);
  std::size_t release_time_ = table_.column("Release Time(us)");
  std::size_t used_at_allocation_ = table_.column("Allocation Total Allocated(MB)");
  std::size_t reserved_at_allocation_ = table_.column("Allocation Total Reserved(MB)");
  std::size_t used_at_release_ = table_.column("Release Total Allocated(MB)");
  std::size_t reserved_at_release_ = table_.column("Release Total Reserved(MB)");
  std::size_t stream_ = table_.column("Stream Ptr");
  std::size_t device_ = table_.column("Device Type");
};

class OperatorMemoryReader {
 public:
  explicit OperatorMemoryReader(Context& context) : context_(context) {}

  Routine finish() {
    CsvTable table(context_, context_.capture().files_of(role::operator_memory),
                   AllocationColumns::spec());
    Routine reading = table.emit(AllocationColumns(table));
    co_yield reading;
  }

 private:
  Context& context_;
};

}  // namespace

void register_operator_memory_reader(Registry& registry) {
  registry
      .add<OperatorMemoryReader>("operator_memory_reader", Scope::capture,
                                 "Reads an analysed capture's operator_memory.csv.")
      .output<Allocation>("an allocation for each row, in file order");
}

}  // namespace tracemill
