#include <utility>

#include "stages/memory/register.hpp"
#include "stages/memory/sample_sources.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

class MemoryRecordReader {
 public:
  explicit MemoryRecordReader(Context& context) : context_(context) {}

  Routine finish() { return is_analysed(context_.capture()) ? read_analysed() : read_export(); }

 private:
  using Samples = std::vector<MemorySample>;

  Routine read(const memory::SampleSource& source, std::function<void(Samples)> take) {
    const Capture& capture = context_.capture();
    CsvTable table(context_, capture.files_of(source.role), memory::spec_of(source, capture));
    Routine reading =
        table.read_records(memory::SampleColumns(source, table, context_), std::move(take));
    co_yield reading;
  }

  Routine read_analysed() {
    return read(memory::analysed_samples,
                [this](Samples samples) { context_.emit(std::move(samples)); });
  }

  Routine read_export() {
    Samples merged;
    const auto merge = [&](const Samples& samples) {
      merged.insert(merged.end(), samples.begin(), samples.end());
    };
    Routine steps = read(memory::graph_engine_samples, merge);
    co_yield steps;
    steps = read(memory::framework_samples, merge);
    co_yield steps;
    context_.sort(merged,
                  [](const MemorySample& a, const MemorySample& b) { return a.time < b.time; });
    steps = emit_with_sums(std::move(merged));
    co_yield steps;
    steps = read(memory::process_samples, [this](Samples samples) {
      std::erase_if(samples, [](const MemorySample& sample) { return sample.component != "APP"; });
      context_.emit(std::move(samples));
    });
    co_yield steps;
  }

  /// Follows each sample by the sum of the graph engine's latest and the latest other.
  Routine emit_with_sums(Samples samples) {
    const Symbol both = context_.symbols().intern("MindSpore+GE");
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
};

}  // namespace

void register_memory_record_reader(Registry& registry) {
  registry
      .add<MemoryRecordReader>(
          "memory_record_reader", Scope::capture,
          "Merges the memory totals of MindSpore, the graph engine and the whole process, or reads "
          "them from an analysed capture's memory_record.csv.")
      .output<MemorySample>("the rows of memory_record.csv");
}

}  // namespace tracemill
