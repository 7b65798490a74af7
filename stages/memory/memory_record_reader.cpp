#include <utility>

#include "stages/memory/register.hpp"
#include "stages/memory/sizes.hpp"
#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

using memory::Unit;

/// The names of a table's columns; empty for those that it lacks.
struct SampleSource {
  const char* role;
  std::string_view component;
  std::string_view time;
  std::string_view allocated;
  std::string_view reserved;
  std::string_view active;
  std::string_view device;
  Unit unit;
  bool counts_nanoseconds = false;
};

constexpr SampleSource graph_engine_samples{.role = role::memory_record,
                                            .component = "Component",
                                            .time = "Timestamp(us)",
                                            .allocated = "Total Allocated(KB)",
                                            .reserved = "Total Reserved(KB)",
                                            .device = "Device",
                                            .unit = Unit::kilobytes};

constexpr SampleSource framework_samples{.role = role::cpu_memory_record,
                                         .time = "Timestamp(ns)",
                                         .allocated = "Total Allocated(Byte)",
                                         .reserved = "Total Reserved(Byte)",
                                         .active = "Total Active(Byte)",
                                         .unit = Unit::bytes,
                                         .counts_nanoseconds = true};

constexpr SampleSource process_samples{.role = role::npu_mem,
                                       .component = "event",
                                       .time = "timestamp(us)",
                                       .reserved = "memory(KB)",
                                       .unit = Unit::kilobytes};

constexpr SampleSource analysed_samples{.role = role::analysed_memory_record,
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

/// Makes a sample of a row. What the table does not name is the framework, on the capture's device.
class SampleColumns {
 public:
  SampleColumns(const SampleSource& source, const CsvTable& table, const Context& context)
      : source_(source),
        table_(table),
        own_device_(context.symbols().intern(memory::device_label(context.capture().device))) {}

  MemorySample operator()(CsvRows& row, Interner& intern) const {
    const std::optional<Nanoseconds> time =
        source_.counts_nanoseconds ? row.integer(time_) : row.timestamp(time_);
    if (!time || *time < 0) row.reject(time_, "is not a time");
    const Symbol component =
        intern(component_ == absent_column ? "MindSpore" : row.text(component_));
    const std::string_view device = row.text(device_);
    return {
        .component = component,
        .device = device.empty() || device == not_available ? own_device_ : intern(device),
        .time = time.value_or(0),
        .allocated_bytes = memory::read_bytes(row, allocated_, source_.unit, component != "APP"),
        .reserved_bytes = memory::read_bytes(row, reserved_, source_.unit, true),
        .active_bytes = memory::read_bytes(row, active_, source_.unit, false)};
  }

 private:
  std::size_t column(std::string_view name) const {
    return name.empty() ? absent_column : table_.column(name);
  }

  const SampleSource& source_;
  const CsvTable& table_;
  Symbol own_device_;
  std::size_t component_ = column(source_.component);
  std::size_t time_ = column(source_.time);
  std::size_t allocated_ = column(source_.allocated);
  std::size_t reserved_ = column(source_.reserved);
  std::size_t active_ = column(source_.active);
  std::size_t device_ = column(source_.device);
};

class MemoryRecordReader {
 public:
  explicit MemoryRecordReader(Context& context) : context_(context) {}

  void take(const Batch<MemorySample>& samples) {
    for (const MemorySample& sample : samples) {
      (sample.component == "APP" ? of_process_ : of_engine_).push_back(sample);
    }
  }

  // A capture has the finished table or the ones that it is made from, never both.
  Routine finish() {
    Routine reading =
        read(analysed_samples, [this](Samples samples) { context_.emit(std::move(samples)); });
    co_yield reading;
    reading = read_export();
    co_yield reading;
  }

 private:
  using Samples = std::vector<MemorySample>;

  Routine read(const SampleSource& source, std::function<void(Samples)> take) {
    const Capture& capture = context_.capture();
    CsvTable table(context_, capture.files_of(source.role), spec_of(source, capture));
    Routine reading = table.read_records(SampleColumns(source, table, context_), std::move(take));
    co_yield reading;
  }

  Routine read_export() {
    Samples merged = std::move(of_engine_);
    const auto merge = [&](const Samples& samples) {
      merged.insert(merged.end(), samples.begin(), samples.end());
    };
    Routine steps = read(graph_engine_samples, merge);
    co_yield steps;
    steps = read(framework_samples, merge);
    co_yield steps;
    context_.sort(merged,
                  [](const MemorySample& a, const MemorySample& b) { return a.time < b.time; });
    if (context_.capture().files_of(role::torch_memory_usage).empty()) {
      steps = emit_with_sums(std::move(merged));
      co_yield steps;
    } else {
      context_.emit(std::move(merged));  // sums without torch_npu's pool would be false dips
    }
    context_.emit(std::move(of_process_));
    steps = read(process_samples, [this](Samples samples) {
      std::erase_if(samples, [](const MemorySample& sample) { return sample.component != "APP"; });
      context_.emit(std::move(samples));
    });
    co_yield steps;
  }

  /// Follows each sample by the sum of the graph engine's latest and the latest other.
  Routine emit_with_sums(Samples samples) {
    const Symbol both =
        context_.symbols().intern(timeline::framework_of(context_.capture()).files.memory_sum);
    MemorySample engine;
    MemorySample other;
    Samples batch;
    for (const MemorySample& sample : samples) {
      (sample.component == "GE" ? engine : other) = sample;
      batch.push_back(sample);
      batch.push_back({.component = both,
                       .device = sample.device,
                       .time = sample.time,
                       .allocated_bytes = engine.allocated_bytes + other.allocated_bytes,
                       .reserved_bytes = engine.reserved_bytes + other.reserved_bytes,
                       .active_bytes = engine.active_bytes + other.active_bytes});
      if (batch.size() * sizeof(MemorySample) < context_.piece_size()) continue;
      context_.emit(std::exchange(batch, {}));
      co_yield Pause::until_room;
    }
    context_.emit(std::move(batch));
  }

  Context& context_;
  Samples of_engine_;
  Samples of_process_;
};

}  // namespace

void register_memory_record_reader(Registry& registry) {
  registry
      .add<MemoryRecordReader>(
          "memory_record_reader", Scope::capture,
          "Merges the memory totals of MindSpore, the graph engine and the whole process, or reads "
          "them from an analysed capture's memory_record.csv.")
      .input("samples", &MemoryRecordReader::take, "the components GE and APP, from other readers",
             Need::optional)
      .output<MemorySample>("the rows of memory_record.csv");
}

}  // namespace tracemill
