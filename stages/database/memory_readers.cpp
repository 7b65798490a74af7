// A database's tables of memory.

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/database/register.hpp"
#include "stages/database/tables.hpp"
#include "stages/memory/sizes.hpp"
#include "stages/torch/records.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/ascend/tables.hpp"

namespace tracemill::database {
namespace {

using torch::MemoryBlock;
using torch::MemoryLevel;

std::int64_t bytes_in(Cell cell) {
  const std::int64_t bytes = cell.integer();
  if (bytes < -memory::max_bytes || bytes > memory::max_bytes)
    cell.reject("is too large for a size");
  return bytes;
}

std::optional<std::int64_t> bytes_or_none(Cell cell) {
  return cell.integer_or_none() ? std::optional(bytes_in(cell)) : std::nullopt;
}

/// What the readers of this file share.
class MemoryTables {
 public:
  explicit MemoryTables(Context& context) : context_(context), tables_(context, role::database) {}

  void add_strings(const Batch<StoredString>& strings) { tables_.add_strings(strings); }

  void read_blocks() {
    Emitter<MemoryBlock> blocks(context_);
    Interner intern(context_.symbols());
    tables_.scan(
        "OP_MEMORY",
        {"deviceId?", "name", "size", "allocationTime", "releaseTime", "activeReleaseTime?",
         "allocationTotalAllocated?", "allocationTotalReserved?", "allocationTotalActive?",
         "releaseTotalAllocated?", "releaseTotalReserved?", "releaseTotalActive?", "streamPtr?"},
        [&](Cell device, Cell owner, Cell size, Cell allocation, Cell release, Cell active_release,
            Cell allocated, Cell reserved, Cell active, Cell allocated_after, Cell reserved_after,
            Cell active_after, Cell stream) {
          if (!tables_.is_own(device)) return;
          Symbol name = tables_.string(owner);
          if (stream.is_null()) name = intern(std::string("cann::").append(name.view()));
          blocks.add({name, label_of(device), bytes_in(size), time_or_none(allocation),
                      time_or_none(release), time_or_none(active_release), bytes_or_none(allocated),
                      bytes_or_none(reserved), bytes_or_none(active),
                      bytes_or_none(allocated_after), bytes_or_none(reserved_after),
                      bytes_or_none(active_after), stream.integer_or_none()});
        });
    blocks.flush();
  }

  void read_levels() {
    Emitter<MemoryLevel> levels(context_);
    read_process([&](const MemorySample& sample) {
      levels.add({.component = sample.component,
                  .device = sample.device,
                  .time = sample.time,
                  .reserved_bytes = sample.reserved_bytes});
    });
    tables_.scan(
        "MEMORY_RECORD",
        {"deviceId?", "component", "timestamp", "totalAllocated", "totalReserved", "totalActive?",
         "streamPtr?"},
        [&](Cell device, Cell component_id, Cell time, Cell allocated, Cell reserved, Cell active,
            Cell stream) {
          if (!tables_.is_own(device)) return;
          const Symbol component = tables_.string(component_id);
          levels.add({component, label_of(device), time_in(time), bytes_or_none(allocated),
                      bytes_in(reserved), component == "GE" ? std::nullopt : bytes_or_none(active),
                      stream.integer_or_none()});
        });
    levels.flush();
  }

  void read_samples() {
    Emitter<MemorySample> samples(context_);
    const Symbol engine = context_.symbols().intern("GE");
    tables_.scan("NPU_OP_MEM", {"deviceId?", "timestampNs", "totalAllocate", "totalReserve"},
                 [&](Cell device, Cell time, Cell allocated, Cell reserved) {
                   if (!tables_.is_own(device)) return;
                   samples.add({engine, label_of(device), time_in(time), bytes_in(allocated),
                                bytes_in(reserved)});
                 });
    read_process([&](const MemorySample& sample) { samples.add(sample); });
    samples.flush();
  }

  void read_modules() {
    constexpr double bytes_per_megabyte = 1024 * 1024;
    const Names modules = tables_.names("ENUM_MODULE");
    std::string rows;
    CsvWriter csv(rows);
    const auto flush = [&] {
      if (rows.empty()) return;
      context_.emit(std::vector<CarriedRows>{{role::npu_module_mem,
                                              "Component,Timestamp(us),Total Reserved(MB),Device",
                                              std::exchange(rows, {})}});
    };
    tables_.scan("NPU_MODULE_MEM", {"deviceId?", "moduleId", "timestampNs", "totalReserved"},
                 [&](Cell device_id, Cell module_id, Cell time_cell, Cell reserved) {
                   if (!tables_.is_own(device_id)) return;
                   // The driver may know modules that the profiler has no name for.
                   const Symbol* const named = modules.texts.find(module_id.integer());
                   const Nanoseconds time = time_in(time_cell);
                   const double megabytes = reserved.real() / bytes_per_megabyte;
                   const Symbol device = label_of(device_id);
                   csv.text(named != nullptr ? named->view() : module_id.text());
                   csv.microseconds(time).real(megabytes).text(device.view()).end_row();
                   if (rows.size() >= context_.piece_size()) flush();
                 });
    flush();
  }

 private:
  Symbol label_of(Cell device) {
    const std::int64_t number = device.integer_or_none().value_or(context_.capture().device);
    const auto [entry, is_new] = labels_.try_emplace(number);
    if (is_new) {
      entry->second = context_.symbols().intern(memory::device_label(static_cast<int>(number)));
    }
    return entry->second;
  }

  template <class Take>
  void read_process(Take take) {
    const Symbol process = context_.symbols().intern("APP");
    tables_.scan("NPU_MEM", {"deviceId?", "type", "timestampNs", "ddr", "hbm"},
                 [&](Cell device, Cell type, Cell time, Cell ddr, Cell hbm) {
                   if (!tables_.is_own(device) || tables_.string(type) != "app") return;
                   take({.component = process,
                         .device = label_of(device),
                         .time = time_in(time),
                         .reserved_bytes = bytes_in(ddr) + bytes_in(hbm)});
                 });
  }

  Context& context_;
  Tables tables_;
  absl::flat_hash_map<std::int64_t, Symbol> labels_;
};

template <void (MemoryTables::*read)()>
class MemoryReader {
 public:
  explicit MemoryReader(Context& context) : tables_(context) {}

  void take_strings(const Batch<StoredString>& strings) { tables_.add_strings(strings); }
  void finish() { (tables_.*read)(); }

 private:
  MemoryTables tables_;
};

bool lacks_pool_totals(const Capture& capture) {
  return has_main(capture) && !has_pool_totals(capture);
}

}  // namespace

void register_memory_readers(Registry& registry) {
  using Blocks = MemoryReader<&MemoryTables::read_blocks>;
  registry
      .add<Blocks>("database_block_reader", Scope::capture,
                   "Reads the allocations in torch_npu's database.")
      .input("strings", &Blocks::take_strings, strings_help)
      .output<MemoryBlock>("the rows of operator_memory.csv")
      .only_if(has_main);
  using Levels = MemoryReader<&MemoryTables::read_levels>;
  registry
      .add<Levels>("database_level_reader", Scope::capture,
                   "Reads the memory totals in torch_npu's database.")
      .input("strings", &Levels::take_strings, strings_help)
      .output<MemoryLevel>("the rows of memory_record.csv")
      .only_if(has_pool_totals);
  using Samples = MemoryReader<&MemoryTables::read_samples>;
  registry
      .add<Samples>("database_sample_reader", Scope::capture,
                    "Reads the memory totals of the graph engine and the process from a profiler "
                    "database that lacks the framework's.")
      .input("strings", &Samples::take_strings, strings_help)
      .output<MemorySample>("the components GE and APP, for memory_record_reader")
      .only_if(lacks_pool_totals);
  registry
      .add<MemoryReader<&MemoryTables::read_modules>>(
          "database_module_reader", Scope::capture,
          "Makes npu_module_mem.csv from a profiler database, for carried_tables.")
      .output<CarriedRows>("the table")
      .only_if(has_main);
}

}  // namespace tracemill::database
