// operator_memory.csv and memory_record.csv.
#include <array>
#include <charconv>

#include "stages/memory/register.hpp"
#include "stages/memory/sizes.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

/// The numbers between a row's first and last cell, gathered so as to append them at once.
class NumberCells {
 public:
  // Each adds a cell and returns it.

  std::string_view time(std::optional<Nanoseconds> time) {
    return time ? close(write_microseconds(end_, *time)) : none();
  }
  std::string_view size(std::int64_t bytes, memory::Unit unit = memory::Unit::megabytes) {
    return close(memory::write_size(end_, bytes, unit));
  }
  std::string_view address(std::uint64_t pointer) {
    return close(std::to_chars(end_, end_ + max_number_length, pointer).ptr);
  }
  std::string_view repeat(std::string_view cell) {
    return close(end_ + cell.copy(end_, cell.size()));
  }
  std::string_view none() { return repeat(not_available); }

  void append_row(std::string& out, Symbol first, Symbol last) {
    append_csv_cell(out, first.view());
    out += ',';
    out.append(text_.data(), end_ - text_.data());
    append_csv_cell(out, last.view());
    out += '\n';
  }

 private:
  static constexpr std::size_t max_cells = 14;

  std::string_view close(char* cell_end) {
    const std::string_view cell(end_, cell_end);
    *cell_end = ',';
    end_ = cell_end + 1;
    return cell;
  }

  std::array<char, max_cells*(max_number_length + 1)> text_;
  char* end_ = text_.data();
};

void add_pool_totals(NumberCells& cells, bool known, std::int64_t used, std::int64_t reserved) {
  const std::string_view used_cell = known ? cells.size(used) : cells.none();
  known ? cells.size(reserved) : cells.none();
  cells.repeat(used_cell);  // all that the pool has handed out counts as active
}

struct OperatorMemory {
  using Record = Allocation;
  static constexpr std::string_view file = "operator_memory.csv";
  static constexpr const char* header =
      "Name,Size(KB),Allocation Time(us),Release Time(us),Active Release Time(us),Duration(us),"
      "Active Duration(us),Allocation Total Allocated(MB),Allocation Total Reserved(MB),"
      "Allocation Total Active(MB),Release Total Allocated(MB),Release Total Reserved(MB),"
      "Release Total Active(MB),Stream Ptr,Device Type";

  static void append_row(std::string& out, const Allocation& block) {
    const std::optional<Nanoseconds> allocated = block.allocation_time;
    const std::optional<Nanoseconds> released = block.release_time;
    NumberCells cells;
    cells.size(block.bytes, memory::Unit::kilobytes);
    cells.time(allocated);
    cells.time(released);
    cells.none();
    allocated&& released ? cells.time(*released - *allocated) : cells.none();
    cells.none();
    add_pool_totals(cells, allocated.has_value(), block.used_bytes_at_allocation,
                    block.reserved_bytes_at_allocation);
    add_pool_totals(cells, released.has_value(), block.used_bytes_at_release,
                    block.reserved_bytes_at_release);
    cells.address(block.stream_pointer);
    cells.append_row(out, block.name, block.device);
  }
};

struct MemoryRecord {
  using Record = MemorySample;
  static constexpr std::string_view file = "memory_record.csv";
  static constexpr const char* header =
      "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),Device Type";

  static void append_row(std::string& out, const MemorySample& sample) {
    NumberCells cells;
    cells.time(sample.time);
    cells.size(sample.allocated_bytes);
    cells.size(sample.reserved_bytes);
    cells.size(sample.active_bytes);
    cells.append_row(out, sample.component, sample.device);
  }
};

template <class Format>
class Writer {
 public:
  explicit Writer(Context& context)
      : output_(result_table(context, Format::file, Format::header)) {}

  void take(const Batch<typename Format::Record>& records) {
    output_.defer([records] {
      constexpr std::size_t ample_row_bytes = 300;
      std::string rows;
      rows.reserve(records.size() * ample_row_bytes);
      for (const auto& record : records) Format::append_row(rows, record);
      return rows;
    });
  }

 private:
  CsvOutput output_;
};

}  // namespace

void register_memory_writers(Registry& registry) {
  registry
      .add<Writer<OperatorMemory>>("operator_memory_writer", Scope::capture,
                                   "Writes operator_memory.csv: each allocation, its lifetime and "
                                   "the pool's totals at both ends.")
      .input("allocations", &Writer<OperatorMemory>::take, "the rows")
      .only_if(lacks<Supply::results>);
  registry
      .add<Writer<MemoryRecord>>("memory_record_writer", Scope::capture,
                                 "Writes memory_record.csv: memory totals over time.")
      .input("samples", &Writer<MemoryRecord>::take, "the rows")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill
