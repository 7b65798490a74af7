#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "stages/tasks/layers.hpp"
#include "stages/tasks/register.hpp"
#include "stages/tasks/tasks.hpp"

namespace tracemill::tasks {
namespace {

class OverlapAnalysis {
 public:
  explicit OverlapAnalysis(Context& context) : context_(context) {}

  void take(const Batch<DeviceTask>& tasks) {
    for (const DeviceTask& task : tasks) {
      if (task.occupies == Occupies::nothing) continue;
      const Interval time{task.start, task.start + task.duration};
      if (!span_) process_ = task.process;
      const Interval span = span_.value_or(time);
      span_ = {std::min(span.start, time.start), std::max(span.end, time.end)};
      if (task.occupies == Occupies::computing) computing_.push_back(time);
      if (task.occupies == Occupies::communication) communication_.push_back(time);
    }
  }

  Routine finish() {
    if (!span_) co_return;
    const std::array<Thread, 4> threads = divide(*span_);
    const ExportLayer layer =
        ExportLayer::of("Overlap Analysis", context_.options().integer("sort_index"),
                        std::max(context_.capture().device, 0), process_);
    std::vector<Event> events;
    layer.introduce(events, context_.symbols());
    std::int64_t tid = 0;
    for (const Thread& thread : threads) {
      layer.introduce_thread(tid, thread.name, events, context_.symbols());
      const Symbol name = context_.symbols().intern(thread.name);
      for (const Interval time : thread.times) {
        events.push_back({time.start, time.length(), layer.pid, tid, name});
        if (events.size() < events_per_batch) continue;
        context_.emit(std::exchange(events, {}));
        co_yield Pause::until_room;
      }
      ++tid;
    }
    context_.emit(std::move(events));
  }

 private:
  static constexpr std::size_t events_per_batch = 8192;

  struct Thread {
    std::string_view name;
    Intervals times;
  };

  std::array<Thread, 4> divide(Interval span) {
    Intervals computing = merged(std::move(computing_));
    Intervals communication = merged(std::move(communication_));
    Intervals exposed = without(communication, computing);
    Intervals free = without(without(merged({span}), computing), communication);
    std::array<Thread, 4> threads{{{"Computing", std::move(computing)},
                                   {"Communication", std::move(communication)},
                                   {"Communication(Not Overlapped)", std::move(exposed)},
                                   {"Free", std::move(free)}}};
    if (!context_.options().flag("computing_first")) {
      std::rotate(threads.begin(), threads.begin() + 1, threads.end() - 1);
    }
    return threads;
  }

  Context& context_;
  std::uint32_t process_ = 0;
  std::optional<Interval> span_;
  Intervals computing_;
  Intervals communication_;
};

}  // namespace

void register_overlap_analysis(Registry& registry) {
  registry
      .add<OverlapAnalysis>("overlap_analysis", Scope::capture,
                            "Makes the timeline's Overlap Analysis layer from a device's tasks.")
      .input("tasks", &OverlapAnalysis::take, "in any order")
      .option({.name = "sort_index",
               .kind = OptionKind::integer,
               .fallback = "31",
               .help = "the layer's place, which is part of its pid"})
      .option({.name = "computing_first",
               .kind = OptionKind::flag,
               .fallback = "true",
               .help = "whether Computing is the first thread, or else the third"})
      .output<Event>("the layer; nothing without tasks");
}

}  // namespace tracemill::tasks
