// The rows of memory_record.csv.
#include <utility>

#include "stages/database/files.hpp"
#include "stages/timeline/framework.hpp"
#include "stages/torch/host_file.hpp"
#include "stages/torch/register.hpp"
#include "tracemill/ascend/memory.hpp"

namespace tracemill::torch {
namespace {

class MemoryLevels {
 public:
  explicit MemoryLevels(Context& context) : context_(context) {}

  void take_samples(const Batch<MemorySample>& samples) {
    std::vector<MemoryLevel> of_process;
    for (const MemorySample& sample : samples) {
      MemoryLevel level{.component = sample.component,
                        .device = sample.device,
                        .time = sample.time,
                        .reserved_bytes = sample.reserved_bytes};
      if (sample.component == "APP") of_process.push_back(level);
      if (sample.component != "GE") continue;
      level.allocated_bytes = sample.allocated_bytes;
      of_engine_.push_back(level);
    }
    context_.emit(std::move(of_process));
  }

  void take_events(const Batch<MemoryEvent>& events) {
    batches_.push_back(events);
    for (const MemoryEvent& event : events) events_.emplace_back(event.time, &event);
  }

  Routine finish() {
    context_.sort(events_, [](const auto& a, const auto& b) { return a.first < b.first; });
    context_.sort(of_engine_, [](const auto& a, const auto& b) { return a.time < b.time; });
    const std::size_t size = batch_size_of<MemoryLevel>(context_);
    auto event = events_.begin();
    auto engine = of_engine_.begin();
    while (event != events_.end() || engine != of_engine_.end()) {
      if (engine == of_engine_.end() || (event != events_.end() && event->first <= engine->time)) {
        add(*(event++)->second);
      } else {
        add_with_sum(latest_of_engine_ = *engine++);
      }
      if (levels_.size() < size) continue;
      context_.emit(std::exchange(levels_, {}));
      levels_.reserve(size + 1);
      co_yield Pause::until_room;
    }
    context_.emit(std::move(levels_));
  }

 private:
  void add(const MemoryEvent& event) {
    const MemoryLevel level{event.is_workspace ? workspace_ : pool_,
                            event.device,
                            event.time,
                            event.allocated_bytes,
                            event.reserved_bytes,
                            event.active_bytes,
                            event.stream_pointer};
    event.is_workspace ? levels_.push_back(level) : add_with_sum(latest_of_pool_ = level);
  }

  void add_with_sum(const MemoryLevel& level) {
    const MemoryLevel& pool = latest_of_pool_;
    const MemoryLevel& engine = latest_of_engine_;
    levels_.push_back(level);
    levels_.push_back({sum_, level.device, level.time,
                       pool.allocated_bytes.value_or(0) + engine.allocated_bytes.value_or(0),
                       pool.reserved_bytes + engine.reserved_bytes, pool.active_bytes,
                       pool.stream_pointer});
  }

  Context& context_;
  Symbol pool_ = context_.symbols().intern("PTA");
  Symbol workspace_ = context_.symbols().intern("WORKSPACE");
  Symbol sum_ = context_.symbols().intern(timeline::torch_npu.files.memory_sum);
  std::vector<Batch<MemoryEvent>> batches_;  // what events_ points into
  std::vector<std::pair<Nanoseconds, const MemoryEvent*>> events_;
  std::vector<MemoryLevel> of_engine_;
  MemoryLevel latest_of_pool_;
  MemoryLevel latest_of_engine_;
  std::vector<MemoryLevel> levels_;
};

class LevelSamples {
 public:
  explicit LevelSamples(Context& context) : context_(context) {}

  void take(const Batch<MemoryLevel>& levels) {
    std::vector<MemorySample> samples;
    samples.reserve(levels.size());
    for (const MemoryLevel& level : levels) {
      samples.push_back({level.component, level.device, level.time,
                         level.allocated_bytes.value_or(0), level.reserved_bytes,
                         level.active_bytes.value_or(0)});
    }
    context_.emit(std::move(samples));
  }

 private:
  Context& context_;
};

bool has_pool_levels(const Capture& capture) {
  return has_file<role::torch_memory_usage>(capture) || database::has_pool_totals(capture);
}

}  // namespace

void register_memory_levels(Registry& registry) {
  registry
      .add<MemoryLevels>("torch_memory_levels", Scope::capture,
                         "Merges the memory totals of torch_npu, the graph engine and the process.")
      .input("samples", &MemoryLevels::take_samples, "the export's, of which APP and GE are used",
             Need::optional)
      .input("events", &MemoryLevels::take_events, "the allocators' events, in any order",
             Need::optional)
      .output<MemoryLevel>("the rows of torch_npu's memory_record.csv")
      .only_if(is_from_torch);
  registry
      .add<LevelSamples>("torch_memory_samples", Scope::capture,
                         "Gives torch_npu's memory totals the form that every framework's have.")
      .input("levels", &LevelSamples::take, "the totals")
      .output<MemorySample>("one for each")
      .only_if(has_pool_levels);
}

}  // namespace tracemill::torch
