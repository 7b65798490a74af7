// operator_memory.csv and memory_record.csv.
#include <array>
#include <charconv>

#include "stages/memory/register.hpp"
#include "stages/memory/sizes.hpp"
#include "stages/torch/records.hpp"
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
  explicit NumberCells(std::string_view nothing = not_available) : nothing_(nothing) {}

  // Each adds a cell and returns it.

  std::string_view time(std::optional<Nanoseconds> time) {
    return time ? close(write_microseconds(end_, *time)) : none();
  }
  std::string_view size(std::optional<std::int64_t> bytes,
                        memory::Unit unit = memory::Unit::megabytes) {
    return bytes ? close(memory::write_size(end_, *bytes, unit)) : none();
  }
  std::string_view duration(std::optional<Nanoseconds> from, std::optional<Nanoseconds> to) {
    return from && to ? time(*to - *from) : none();
  }
  std::string_view integer(std::optional<std::int64_t> number) {
    return number ? close(write_integer(end_, *number)) : none();
  }
  std::string_view address(std::uint64_t pointer) {
    return close(std::to_chars(end_, end_ + max_number_length, pointer).ptr);
  }
  std::string_view repeat(std::string_view cell) {
    return close(end_ + cell.copy(end_, cell.size()));
  }
  std::string_view none() { return repeat(nothing_); }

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

  std::string_view nothing_;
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
    cells.duration(allocated, released);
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

struct TorchOperatorMemory {
  using Record = torch::MemoryBlock;
  static constexpr const char* header = OperatorMemory::header;

  static void append_row(std::string& out, const Record& block) {
    NumberCells cells("");
    cells.size(block.bytes, memory::Unit::kilobytes);
    cells.time(block.allocation_time);
    cells.time(block.release_time);
    cells.time(block.active_release_time);
    cells.duration(block.allocation_time, block.release_time);
    cells.duration(block.allocation_time, block.active_release_time);
    for (const std::optional<std::int64_t>& total :
         {block.allocated_at_allocation, block.reserved_at_allocation, block.active_at_allocation,
          block.allocated_at_release, block.reserved_at_release, block.active_at_release}) {
      cells.size(total);
    }
    cells.integer(block.stream_pointer);
    cells.append_row(out, block.name, block.device);
  }
};

struct TorchMemoryRecord {
  using Record = torch::MemoryLevel;
  static constexpr const char* header =
      "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),Stream Ptr,"
      "Device Type";

  static void append_row(std::string& out, const Record& level) {
    NumberCells cells("");
    cells.time(level.time);
    cells.size(level.allocated_bytes);
    cells.size(level.reserved_bytes);
    cells.size(level.active_bytes);
    cells.integer(level.stream_pointer);
    cells.append_row(out, level.component, level.device);
  }
};

/// torch_npu's rows say all that the common ones do, so where there are any they take their place.
template <class Common, class Torch>
class Writer {
 public:
  explicit Writer(Context& context)
      : common_(result_table(context, Common::file, Common::header)),
        torch_(result_table(context, Common::file, Torch::header)) {}

  void take_torch(const Batch<typename Torch::Record>& records) {
    has_torch_rows_ = true;
    write<Torch>(torch_, records);
  }

  void take(const Batch<typename Common::Record>& records) {
    if (!has_torch_rows_) write<Common>(common_, records);
  }

 private:
  template <class Format>
  static void write(CsvOutput& output, const Batch<typename Format::Record>& records) {
    output.defer([records] {
      constexpr std::size_t ample_row_bytes = 300;
      std::string rows;
      rows.reserve(records.size() * ample_row_bytes);
      for (const auto& record : records) Format::append_row(rows, record);
      return rows;
    });
  }

  CsvOutput common_;
  CsvOutput torch_;
  bool has_torch_rows_ = false;
};

using OperatorMemoryWriter = Writer<OperatorMemory, TorchOperatorMemory>;
using MemoryRecordWriter = Writer<MemoryRecord, TorchMemoryRecord>;

}  // namespace

void register_memory_writers(Registry& registry) {
  registry
      .add<OperatorMemoryWriter>("operator_memory_writer", Scope::capture,
                                 "Writes operator_memory.csv: each allocation, its lifetime and "
                                 "the pool's totals at both ends.")
      .input("blocks", &OperatorMemoryWriter::take_torch,
             "torch_npu's rows, which are written instead", Need::optional)
      .input("allocations", &OperatorMemoryWriter::take, "the rows")
      .only_if(lacks<Supply::results>);
  registry
      .add<MemoryRecordWriter>("memory_record_writer", Scope::capture,
                               "Writes memory_record.csv: memory totals over time.")
      .input("levels", &MemoryRecordWriter::take_torch,
             "torch_npu's rows, which are written instead", Need::optional)
      .input("samples", &MemoryRecordWriter::take, "the rows")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill
