// Gathers a capture's idle stretches, launches and host events for the Charger.

#include <algorithm>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/host/charger.hpp"
#include "stages/host/register.hpp"
#include "stages/timeline/slice_store.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace host {
namespace {

using timeline::Slice;
using timeline::SliceStore;

constexpr std::size_t stretches_per_batch = 16384;

bool may_be_read(Layer layer) {
  return layer != Layer::hardware && layer != Layer::communication && layer != Layer::scopes;
}

std::optional<Recorder> recorder_of(const Layers& layers, std::int64_t pid) {
  const std::string_view name = layers.name(pid);
  if (name == "Python GC") return Recorder::collector;
  const Layer layer = layers.kind(pid);
  if (layer == Layer::framework || layer == Layer::cpu_operators) return Recorder::framework;
  if (layer == Layer::mstx) return Recorder::user;
  // Exports of 2023 have a layer for each part of CANN.
  if (layer == Layer::cann || name == "AscendCL" || name == "Runtime") return Recorder::cann;
  return std::nullopt;
}

Interval spanning(Interval a, Interval b) {
  return {std::min(a.start, b.start), std::max(a.end, b.end)};
}

/// What a thread's events show it to be.
struct ThreadRole {
  bool drives = false;
  bool prefetches = false;
  bool runs_framework = false;

  /// Watchdogs and data workers are busy whatever the device does.
  bool matters(Activity activity) const {
    if (drives || activity >= Activity::compilation) return true;
    return activity > Activity::range && runs_framework && !prefetches;
  }
};

class IdleAttribution {
 public:
  explicit IdleAttribution(Context& context) : context_(context) {}

  void take_events(const Batch<Event>& events) {
    // Producers number their layers apart.
    if (stores_.empty() || producer_ != context_.input_stage()) {
      producer_ = context_.input_stage();
      stores_.emplace_back(context_, may_be_read);
    }
    for (const Event& event : events) {
      if (!event.is_flow()) {
        stores_.back().add(event);
      } else if (event.category == "HostToDevice") {
        const Handover end{.task_start = event.start, .time = event.start, .thread = event.tid};
        if (event.phase == phase::flow_start) flow_starts_.try_emplace(event.flow_id, end);
        if (event.phase == phase::flow_end) flow_ends_.emplace_back(event.flow_id, event.start);
      }
    }
  }

  void take_launches(const Batch<Launch>& launches) {
    // A flow starts at the very call to the device, and so is the better record.
    if (!flow_starts_.empty()) return;
    for (const Launch& launch : launches) {
      if (launch.on_device() && !launch.is_mstx) {
        handovers_.push_back({launch.start, launch.launch_start, launch.launch_tid});
      }
    }
  }

  void take_kernels(const Batch<Kernel>& kernels) {
    if (stores_.empty() || has_layer(Layer::overlap)) return;
    for (const Kernel& kernel : kernels) {
      if (kernel.start != 0) busy_.push_back({kernel.start, kernel.end()});
    }
  }

  Routine finish() {
    follow_flows();
    for (const SliceStore& store : stores_) survey(store);
    if (!working_) co_return;
    for (auto& [thread, calls] : launch_calls_) {
      context_.sort(calls, [](Interval a, Interval b) { return a.start < b.start; });
    }
    const std::vector<Gap> gaps = gaps_between(idle_times(), handovers_, launch_calls_);
    std::vector<Work> work = work_that_matters(gaps);
    stores_.clear();

    Charger charger(std::move(work), sees_framework_, context_.symbols());
    std::vector<IdleStretch> stretches;
    for (const Gap& gap : gaps) {
      charger.charge(gap, stretches);
      if (stretches.size() < stretches_per_batch) continue;
      context_.emit(std::exchange(stretches, {}));
      co_yield Pause::until_room;
    }
    context_.emit(std::move(stretches));
  }

 private:
  struct Named {
    Meaning meaning;
    Symbol name;
  };

  bool has_layer(Layer layer) const {
    return std::ranges::any_of(
        stores_, [layer](const SliceStore& store) { return store.layers().has(layer); });
  }

  void follow_flows() {
    for (const auto& [id, task_start] : flow_ends_) {
      const auto start = flow_starts_.find(id);
      if (start == flow_starts_.end()) continue;
      handovers_.push_back({task_start, start->second.time, start->second.thread});
    }
    flow_starts_ = decltype(flow_starts_)();
    flow_ends_ = {};
    context_.sort(handovers_,
                  [](const Handover& a, const Handover& b) { return a.task_start < b.task_start; });
    for (const Handover& handover : handovers_) roles_[handover.thread].drives = true;
  }

  const Named& named(Symbol name, Recorder recorder) {
    const auto [entry, is_new] = meanings_.try_emplace({name, recorder});
    if (is_new) {
      const Meaning meaning = meaning_of(name.view(), recorder);
      entry->second = {meaning, context_.symbols().intern(meaning.name)};
    }
    return entry->second;
  }

  /// For each lane; empty for those that are not the host's.
  static std::vector<std::optional<Recorder>> recorders_of(const SliceStore& store) {
    std::vector<std::optional<Recorder>> recorders;
    recorders.reserve(store.lanes().size());
    for (const timeline::Lane& lane : store.lanes()) {
      recorders.push_back(recorder_of(store.layers(), lane.pid));
    }
    return recorders;
  }

  void survey(const SliceStore& store) {
    const std::vector<std::optional<Recorder>> recorders = recorders_of(store);
    std::vector<bool> is_overlap;
    for (const timeline::Lane& lane : store.lanes()) {
      is_overlap.push_back(store.layers().kind(lane.pid) == Layer::overlap);
    }
    store.read([&](std::span<const Slice> slices) {
      for (const Slice& slice : slices) {
        if (is_overlap[slice.lane]) {
          first_on_device_ = std::min(first_on_device_.value_or(slice.start), slice.start);
          if (slice.name == "Free") free_.push_back({slice.start, slice.end()});
        } else if (const std::optional<Recorder> recorder = recorders[slice.lane]) {
          survey(slice, store.lanes()[slice.lane].tid, *recorder);
        }
      }
    });
  }

  void survey(const Slice& slice, std::int64_t thread, Recorder recorder) {
    const Interval time{slice.start, slice.end()};
    const Meaning& meaning = named(slice.name, recorder).meaning;
    ThreadRole& role = roles_[thread];
    role.drives |= meaning.drives;
    role.prefetches |= meaning.prefetches;
    role.runs_framework |= recorder == Recorder::framework;
    if (meaning.hands_over) launch_calls_[thread].push_back(time);
    if (meaning.activity == Activity::none) return;
    sees_framework_ |= recorder == Recorder::framework;
    working_ = spanning(working_.value_or(time), time);
  }

  /// msprof's own account if there is one, and otherwise the time between the kernels.
  Intervals idle_times() {
    if (busy_.empty()) {
      // That account starts with the first task, for which the device waited too.
      const Nanoseconds start = working_->start;
      if (first_on_device_ && start < *first_on_device_)
        free_.push_back({start, *first_on_device_});
      return merged(std::move(free_));
    }
    const Intervals busy = merged(std::move(busy_));
    if (busy.empty()) return {};
    return without({spanning({busy.front().start, busy.back().end}, *working_)}, busy);
  }

  /// By start. A host that runs ahead does nearly all its work while the device is busy.
  std::vector<Work> work_that_matters(const std::vector<Gap>& gaps) {
    Intervals open;
    for (const Gap& gap : gaps) {
      if (!gap.is_queued()) open.push_back(gap.time);
    }
    std::vector<Work> work;
    for (const SliceStore& store : stores_) {
      const std::vector<std::optional<Recorder>> recorders = recorders_of(store);
      store.read([&](std::span<const Slice> slices) {
        for (const Slice& slice : slices) {
          const Interval time{slice.start, slice.end()};
          if (!recorders[slice.lane] || !touches(open, time)) continue;
          const auto& [meaning, name] = named(slice.name, *recorders[slice.lane]);
          const std::int64_t thread = store.lanes()[slice.lane].tid;
          if (meaning.activity != Activity::none && roles_[thread].matters(meaning.activity)) {
            work.push_back({time, name, thread, meaning.activity});
          }
        }
      });
    }
    context_.sort(work, [](const Work& a, const Work& b) { return a.time.start < b.time.start; });
    return work;
  }

  Context& context_;
  std::string producer_;
  std::deque<SliceStore> stores_;
  absl::flat_hash_map<std::uint64_t, Handover> flow_starts_;
  std::deque<std::pair<std::uint64_t, Nanoseconds>> flow_ends_;
  std::vector<Handover> handovers_;
  LaunchCalls launch_calls_;
  Intervals busy_;
  Intervals free_;
  std::optional<Nanoseconds> first_on_device_;

  absl::flat_hash_map<std::pair<Symbol, Recorder>, Named> meanings_;
  absl::flat_hash_map<std::int64_t, ThreadRole> roles_;
  std::optional<Interval> working_;  // from the host's first work to its last
  bool sees_framework_ = false;
};

}  // namespace
}  // namespace host

RecordType IdleStretch::describe() {
  return Describe<IdleStretch>("idle_stretch")
      .time("start_us", &IdleStretch::start)
      .time("duration_us", &IdleStretch::duration)
      .column("kind", &IdleStretch::kind, "data, launch, sync, pause, other or unexplained")
      .column("name", &IdleStretch::name, "of the host operator, synchronisation or collection");
}

void register_host_stages(Registry& registry) {
  using host::IdleAttribution;
  registry
      .add<IdleAttribution>("idle_attribution", Scope::capture,
                            "Charges each idle stretch of the device to what the host was doing "
                            "before the next launch.")
      .input("events", &IdleAttribution::take_events,
             "the host's layers and msprof's, or a whole timeline")
      .ignoring_spans()
      .input("launches", &IdleAttribution::take_launches,
             "for a timeline without HostToDevice flows", Need::optional)
      .input("kernels", &IdleAttribution::take_kernels, "for a timeline without Overlap Analysis",
             Need::optional)
      .output<IdleStretch>("all the idle time, in order; nothing without host events");
}

}  // namespace tracemill
