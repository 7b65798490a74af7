#include <deque>

#include "stages/model/near_search.hpp"
#include "stages/timeline/framework.hpp"
#include "stages/timeline/host_spans.hpp"
#include "stages/timeline/launch_finder.hpp"
#include "stages/timeline/register.hpp"
#include "stages/timeline/slice_store.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill::timeline {
namespace {

constexpr ProblemKind no_launches{"no_launches", Severity::note};
constexpr ProblemKind no_device_flows{"no_host_to_device_flows", Severity::note};
constexpr ProblemKind unmatched_flow{"unmatched_flow", Severity::note};

constexpr std::size_t launches_per_batch = 16384;

struct FlowEnd {
  Nanoseconds time = 0;
  std::uint32_t lane = 0;
};

/// A slice, by its place in the sorted slices, and where it came from.
struct Link {
  std::size_t slice = 0;
  Launcher source;
  bool is_mstx = false;
};

class LaunchLinker {
 public:
  explicit LaunchLinker(Context& context)
      : context_(context),
        info_(info_of(context.capture())),
        framework_(framework_of(context.capture())),
        is_whole_(supplies(context.capture(), Supply::whole_timeline)),
        links_device_(info_.profiler_level != "LevelNone"),
        flow_category_(
            context.symbols().intern(is_whole_ ? framework_.to_npu.category : "HostToDevice")),
        store_(context, [](Layer /*any*/) { return true; }) {}

  void take_host(const Batch<Event>& events) {
    has_host_events_ = true;
    launches_->add(events);
    for (const Event& event : events) {
      if (event.phase == phase::slice && framework_.is_mstx(event.name.view())) marks_.add(event);
    }
  }

  void take_device(const Batch<Event>& events) {
    has_timeline_ = true;
    const bool keeps_flows = links_device_ && (is_whole_ || !launches_->empty());
    const bool keeps_slices = keeps_flows || !marks_.empty();
    for (const Event& event : events) {
      if (!event.is_flow()) {
        if (keeps_slices) store_.add(event);
      } else if (event.category == flow_category_) {
        has_flows_ = true;
        if (keeps_flows) add_flow_end(event);
      }
    }
  }

  Routine finish() {
    report_absences();
    launches_->index(context_);
    marks_.index(context_);
    sort_slices();
    link_flows();
    link_mstx_ranges();
    context_.sort(links_, [](const Link& a, const Link& b) { return a.slice < b.slice; });
    for (std::size_t first = 0; first < links_.size(); first += launches_per_batch) {
      emit(std::span(links_).subspan(first, std::min(launches_per_batch, links_.size() - first)));
      co_yield Pause::until_room;
    }
  }

 private:
  void add_flow_end(const Event& event) {
    const FlowEnd end{event.start, store_.lane_of(event)};
    if (event.phase == phase::flow_start) starts_.try_emplace(event.flow_id, end);
    if (event.phase == phase::flow_end) ends_.emplace_back(event.flow_id, end);
  }

  void report_absences() const {
    if (is_whole_ || !links_device_ || info_.jit_level == "O2" || !has_timeline_) return;
    if (has_host_events_ && launches_->empty()) {
      context_.report(no_launches, {},
                      "no host event is a launch, so kernels are not tied to their operators");
    }
    if (!has_flows_) {
      context_.report(no_device_flows, {},
                      "the timeline has no HostToDevice flows, so kernels are not tied to their "
                      "operators");
    }
  }

  void sort_slices() {
    for (const Lane& lane : store_.lanes()) lane_layers_.push_back(store_.layers().kind(lane.pid));
    std::vector<bool> has_flow(store_.lanes().size());
    for (const auto& [id, end] : ends_) has_flow[end.lane] = true;
    if (is_whole_) {
      for (const auto& [id, start] : starts_) has_flow[start.lane] = true;
    }
    slices_ = store_.take(
        [&](std::uint32_t lane) { return has_flow[lane] || lane_layers_[lane] == Layer::mstx; });
  }

  /// The first slice that starts exactly there.
  const Slice* slice_at(const FlowEnd& end, model::NearSearch& search) const {
    auto slice = search.lower_bound(slices_, end.time, &Slice::start);
    for (; slice != slices_.end() && slice->start == end.time; ++slice) {
      if (slice->lane == end.lane) return &*slice;
    }
    return nullptr;
  }

  /// A whole timeline has flows from the launches themselves; an export's start inside them.
  std::optional<Launcher> source_of(const FlowEnd& start, model::NearSearch& search) const {
    const std::int64_t thread = store_.lanes()[start.lane].tid;
    if (!is_whole_) return launches_->find(thread, start.time);
    if (const Slice* slice = slice_at(start, search))
      return Launcher{slice->name, slice->start, thread};
    return std::nullopt;
  }

  void link_flows() {
    const std::size_t flow_count = starts_.size();
    links_.reserve(flow_count);
    model::NearSearch sources;
    model::NearSearch targets;
    for (const auto& [id, end] : ends_) {
      const auto start = starts_.extract(id);  // so only the first end of an id finds it
      if (start.empty()) continue;
      const Slice* const target = slice_at(end, targets);
      const std::optional<Launcher> source = source_of(start.mapped(), sources);
      if (target == nullptr || !source) continue;
      links_.push_back({static_cast<std::size_t>(target - slices_.data()), *source});
    }
    if (links_.size() < flow_count) {
      context_.report(unmatched_flow, {},
                      "a flow to the device does not lead from a launch to a slice",
                      flow_count - links_.size());
    }
    starts_ = decltype(starts_)();
    ends_ = {};
  }

  void link_mstx_ranges() {
    if (marks_.empty()) return;
    for (std::size_t index = 0; index < slices_.size(); ++index) {
      const Slice& slice = slices_[index];
      if (lane_layers_[slice.lane] != Layer::mstx) continue;
      const std::int64_t thread = store_.lanes()[slice.lane].tid;
      if (const auto* mark = marks_.claim(thread, slice.start)) {
        links_.push_back({index, {mark->name, mark->start, thread}, true});
      }
    }
  }

  void emit(std::span<const Link> links) const {
    std::vector<Launch> launches;
    launches.reserve(links.size());
    for (const Link& link : links) {
      const Slice& slice = slices_[link.slice];
      launches.push_back({.name = slice.name,
                          .start = slice.start,
                          .duration = slice.duration,
                          .pid = store_.lanes()[slice.lane].pid,
                          .tid = store_.lanes()[slice.lane].tid,
                          .layer = lane_layers_[slice.lane],
                          .is_mstx = link.is_mstx,
                          .launch_name = link.source.name,
                          .launch_start = link.source.start,
                          .launch_tid = link.source.thread});
    }
    context_.emit(std::move(launches));
  }

  Context& context_;
  CaptureInfo info_;
  const Framework& framework_;
  bool is_whole_;  // the timeline has the host events, and flows from them
  bool links_device_;
  Symbol flow_category_;
  bool has_host_events_ = false;
  bool has_timeline_ = false;
  bool has_flows_ = false;

  std::unique_ptr<LaunchFinder> launches_ = LaunchFinder::of(framework_);
  HostSpans marks_;
  SliceStore store_;
  absl::flat_hash_map<std::uint64_t, FlowEnd> starts_;
  std::deque<std::pair<std::uint64_t, FlowEnd>> ends_;

  std::vector<Layer> lane_layers_;
  std::vector<Slice> slices_;
  std::vector<Link> links_;
};

}  // namespace

void register_launch_linker(Registry& registry) {
  registry
      .add<LaunchLinker>(
          "launch_linker", Scope::capture,
          "Finds the host event that launched each device slice, by following HostToDevice flows, "
          "and the one that marked each mstx range. In an analysed capture it follows the "
          "framework's own async_npu flows.")
      .input("host", &LaunchLinker::take_host, "the framework's layer", Need::optional)
      .input("device", &LaunchLinker::take_device, "msprof's layers, or an analysed trace")
      .ignoring_spans()
      .output<Launch>("each slice that has a launch, by its start");
}

}  // namespace tracemill::timeline
