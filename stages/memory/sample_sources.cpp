#include "stages/memory/sample_sources.hpp"

#include "stages/tables/capture_tables.hpp"
#include "tracemill/ascend/capture.hpp"

namespace tracemill::memory {
namespace {

std::size_t column_of(const CsvTable& table, std::string_view name) {
  return name.empty() ? absent_column : table.column(name);
}

}  // namespace

const SampleSource graph_engine_samples{.role = role::memory_record,
                                        .component = "Component",
                                        .time = "Timestamp(us)",
                                        .allocated = "Total Allocated(KB)",
                                        .reserved = "Total Reserved(KB)",
                                        .device = "Device",
                                        .unit = Unit::kilobytes};

const SampleSource framework_samples{.role = role::cpu_memory_record,
                                     .time = "Timestamp(ns)",
                                     .allocated = "Total Allocated(Byte)",
                                     .reserved = "Total Reserved(Byte)",
                                     .active = "Total Active(Byte)",
                                     .unit = Unit::bytes,
                                     .counts_nanoseconds = true};

const SampleSource process_samples{.role = role::npu_mem,
                                   .component = "event",
                                   .time = "timestamp(us)",
                                   .reserved = "memory(KB)",
                                   .unit = Unit::kilobytes};

const SampleSource analysed_samples{.role = role::analysed_memory_record,
                                    .component = "Component",
                                    .time = "Timestamp(us)",
                                    .allocated = "Total Allocated(MB)",
                                    .reserved = "Total Reserved(MB)",
                                    .active = "Total Active(MB)",
                                    .device = "Device Type",
                                    .unit = Unit::megabytes};

CsvSpec spec_of(const SampleSource& source, const Capture& capture) {
  std::vector<CsvColumn> columns;
  for (const std::string_view name :
       {source.component, source.time, source.allocated, source.reserved}) {
    if (!name.empty()) columns.push_back({.name = name, .required = true});
  }
  return export_spec(capture, std::move(columns),
                     source.device.empty() ? device_id_column : source.device);
}

SampleColumns::SampleColumns(const SampleSource& source, const CsvTable& table,
                             const Context& context)
    : source_(source),
      own_device_(context.symbols().intern(device_label(context.capture().device))),
      component_(column_of(table, source.component)),
      time_(column_of(table, source.time)),
      allocated_(column_of(table, source.allocated)),
      reserved_(column_of(table, source.reserved)),
      active_(column_of(table, source.active)),
      device_(column_of(table, source.device)) {}

MemorySample SampleColumns::operator()(CsvRows& row, Interner& intern) const {
  const std::optional<Nanoseconds> time =
      source_.counts_nanoseconds ? row.integer(time_) : row.timestamp(time_);
  if (!time) row.reject(time_, "is not a time");
  const std::string_view device = row.text(device_);
  return {.component = intern(component_ == absent_column ? "MindSpore" : row.text(component_)),
          .device = device.empty() || device == not_available ? own_device_ : intern(device),
          .time = time.value_or(0),
          .allocated_bytes = read_bytes(row, allocated_, source_.unit),
          .reserved_bytes = read_bytes(row, reserved_, source_.unit),
          .active_bytes = read_bytes(row, active_, source_.unit)};
}

}  // namespace tracemill::memory
