#include <absl/container/flat_hash_map.h>

#include "stages/memory/register.hpp"
#include "stages/memory/sizes.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind unmatched_free{"memory_free_unmatched", Severity::note};

class AllocationPairing {
 public:
  explicit AllocationPairing(Context& context) : context_(context) {}

  void take_recorded(const Batch<Allocation>& allocations) { context_.emit(allocations); }

  // The earliest event may come last, so all are kept. They are under half their size in the file.
  void take_events(const Batch<PoolEvent>& events) {
    batches_.push_back(events);
    event_count_ += events.size();
  }

  Routine finish() {
    const std::vector<Pair> pairs = pair_events();
    const std::size_t batch_size = context_.piece_size() / sizeof(Allocation) + 1;
    for (std::size_t from = 0; from < pairs.size(); from += batch_size) {
      emit(std::span(pairs).subspan(from, std::min(batch_size, pairs.size() - from)));
      co_yield Pause::until_room;
    }
  }

 private:
  struct Pair {
    const PoolEvent* allocation = nullptr;
    const PoolEvent* release = nullptr;
  };

  struct TimedEvent {
    Nanoseconds time;
    const PoolEvent* event;
  };

  std::vector<TimedEvent> events_by_time() const {
    std::vector<TimedEvent> events;
    events.reserve(event_count_);
    for (const Batch<PoolEvent>& batch : batches_) {
      for (const PoolEvent& event : batch) events.push_back({event.time, &event});
    }
    context_.sort(events, [](const TimedEvent& a, const TimedEvent& b) { return a.time < b.time; });
    return events;
  }

  std::vector<Pair> pair_events() const {
    std::vector<Pair> pairs;
    pairs.reserve(event_count_);
    absl::flat_hash_map<std::uint64_t, std::size_t> open_pair_at;
    std::uint64_t unmatched = 0;
    for (const auto [time, event] : events_by_time()) {
      if (!event->is_free) {
        open_pair_at[event->address] = pairs.size();
        pairs.push_back({event});
      } else if (const auto open = open_pair_at.find(event->address); open != open_pair_at.end()) {
        pairs[open->second].release = event;
        open_pair_at.erase(open);
      } else {
        ++unmatched;
      }
    }
    if (unmatched > 0) report_unmatched(unmatched);
    return pairs;
  }

  void report_unmatched(std::uint64_t count) const {
    const std::vector<const InputFile*> files = context_.capture().files_of(role::memory_usage);
    context_.report(unmatched_free, {files.empty() ? "" : files.front()->name},
                    "skipped a free of an address with no open allocation", count);
  }

  void emit(std::span<const Pair> pairs) {
    std::vector<Allocation> allocations;
    allocations.reserve(pairs.size());
    for (const auto [event, release] : pairs) {
      Allocation& block = allocations.emplace_back(
          Allocation{.name = event->owner,
                     .device = device_label(event->device),
                     .bytes = event->bytes,
                     .allocation_time = event->time,
                     .used_bytes_at_allocation = event->pool_used_bytes,
                     .reserved_bytes_at_allocation = event->pool_reserved_bytes,
                     .stream_pointer = event->stream_pointer});
      if (release == nullptr) continue;
      block.release_time = release->time;
      block.used_bytes_at_release = release->pool_used_bytes;
      block.reserved_bytes_at_release = release->pool_reserved_bytes;
    }
    context_.emit(std::move(allocations));
  }

  Symbol device_label(int device) {
    Symbol& label = device_labels_[device];
    if (label.empty()) label = context_.symbols().intern(memory::device_label(device));
    return label;
  }

  Context& context_;
  std::vector<Batch<PoolEvent>> batches_;
  std::size_t event_count_ = 0;
  absl::flat_hash_map<int, Symbol> device_labels_;
};

}  // namespace

void register_allocation_pairing(Registry& registry) {
  registry
      .add<AllocationPairing>("allocation_pairing", Scope::capture,
                              "Pairs each allocation with the free that releases it: the next "
                              "event at its address, if that is a free.")
      .input("recorded", &AllocationPairing::take_recorded,
             "allocations that their readers have paired already, which pass through",
             Need::optional)
      .input("events", &AllocationPairing::take_events, "the pool's events, in any order")
      .output<Allocation>("the allocations by time");
}

}  // namespace tracemill
