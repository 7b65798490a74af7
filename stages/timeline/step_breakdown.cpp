#include <array>
#include <functional>

#include <fmt/core.h>

#include "stages/timeline/framework.hpp"
#include "stages/timeline/register.hpp"
#include "stages/timeline/slice_store.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/ascend/steps.hpp"

namespace tracemill::timeline {
namespace {

constexpr ProblemKind impossible_sum{"impossible_step_time", Severity::damage};
constexpr ProblemKind no_overlap_layer{"no_overlap_analysis", Severity::note};

enum class Activity { none, computing, communication, not_overlapped, free, transfer };

Activity activity_named(std::string_view name) {
  if (name == "Computing") return Activity::computing;
  if (name == "Communication") return Activity::communication;
  if (name == "Communication(Not Overlapped)") return Activity::not_overlapped;
  return name == "Free" ? Activity::free : Activity::none;
}

bool is_read(Layer layer) {
  return layer == Layer::overlap || layer == Layer::communication;
}

/// The slices of the two layers, by start.
class Slices {
 public:
  explicit Slices(SliceStore& store) {
    const Layers& layers = store.layers();
    for (const Lane& lane : store.lanes()) {
      const std::string_view thread = layers.thread_name(lane.pid, lane.tid);
      if (layers.kind(lane.pid) == Layer::communication) {
        lane_activities_.emplace_back(Activity::transfer);
      } else {
        lane_activities_.push_back(thread.empty() ? std::nullopt
                                                  : std::optional(activity_named(thread)));
      }
    }
    slices_ = store.take(
        [&](std::uint32_t lane) { return is_read(layers.kind(store.lanes()[lane].pid)); });
    for (const Slice& slice : slices_) {
      const Activity activity = activity_of(slice);
      if (activity == Activity::computing || activity == Activity::communication) {
        work_starts_.push_back(slice.start);
      }
    }
  }

  /// A thread that lost its name is known by the names of its slices.
  Activity activity_of(const Slice& slice) const {
    const std::optional<Activity> known = lane_activities_[slice.lane];
    return known ? *known : activity_named(slice.name.view());
  }

  std::span<const Slice> all() const { return slices_; }

  std::span<const Slice> starting_in(const StepWindow& step) const {
    if (!step.marked) return slices_;
    const auto first = std::ranges::lower_bound(slices_, step.start, {}, &Slice::start);
    return {first, std::ranges::lower_bound(first, slices_.end(), step.end, {}, &Slice::start)};
  }

  Nanoseconds wait_for_work(Nanoseconds from) const {
    const auto first = std::ranges::lower_bound(work_starts_, from);
    return first == work_starts_.end() ? 0 : *first - from;
  }

 private:
  std::vector<Slice> slices_;
  std::vector<std::optional<Activity>> lane_activities_;
  std::vector<Nanoseconds> work_starts_;
};

bool is_possible_length(Nanoseconds time) {
  return time > -longest_duration && time < longest_duration;
}

/// A sum that has become impossible stays as it is, and so never overflows.
void add_time(Nanoseconds& sum, Nanoseconds time) {
  if (is_possible_length(sum)) sum += time;
}

bool is_possible_step(const StepTime& time) {
  return std::min({time.computing, time.communication, time.not_overlapped}) >= 0 &&
         std::ranges::all_of(
             std::array{time.computing, time.communication, time.not_overlapped, time.free,
                        time.stage, time.bubble, time.preparing.value_or(0)},
             is_possible_length);
}

void add_activity(StepTime& time, Activity activity, Nanoseconds duration) {
  if (activity == Activity::computing) add_time(time.computing, duration);
  if (activity == Activity::communication) add_time(time.communication, duration);
  if (activity == Activity::not_overlapped) add_time(time.not_overlapped, duration);
}

void add_differences(StepTime& time) {
  time.overlapped = time.communication - time.not_overlapped;
  time.not_overlapped_excluding_receive =
      std::max<Nanoseconds>(time.not_overlapped - time.bubble, 0);
}

bool has_host_events(const StepWindow& step) {
  return step.marked || step.start < step.end;
}

StepTime time_of_whole_slices(const StepWindow& step, const Slices& slices) {
  StepTime time{.step = step.step};
  std::optional<Interval> counted;
  for (const Slice& slice : slices.starting_in(step)) {
    const Activity activity = slices.activity_of(slice);
    const bool is_bubble =
        activity == Activity::transfer && slice.name.view().starts_with("hcom_receive");
    if (activity == Activity::none || (activity == Activity::transfer && !is_bubble)) continue;
    add_activity(time, activity, slice.duration);
    if (activity == Activity::free) add_time(time.free, slice.duration);
    if (is_bubble) add_time(time.bubble, slice.duration);
    if (!counted) counted = Interval{slice.start, slice.end()};
    counted->end = std::max(counted->end, slice.end());
    const bool is_work = activity == Activity::computing || activity == Activity::communication;
    if (is_work && !time.preparing) time.preparing = slice.start - step.marker_start;
  }
  if (counted) time.stage = counted->length() - time.bubble;
  if (!time.preparing || !has_host_events(step)) time.preparing = 0;
  add_differences(time);
  return time;
}

/// Everything but `free`.
StepTime time_of(const StepWindow& step, const Slices& slices) {
  StepTime time{.step = step.step};
  const Slice* first_transfer = nullptr;
  const Slice* last_transfer = nullptr;
  for (const Slice& slice : slices.starting_in(step)) {
    const Activity activity = slices.activity_of(slice);
    add_activity(time, activity, slice.duration);
    if (activity != Activity::transfer) continue;
    if (first_transfer == nullptr) first_transfer = last_transfer = &slice;
    if (slice.start > last_transfer->start) last_transfer = &slice;
    const std::string_view name = slice.name.view();
    if (hccl::names_an_operator(name) && hccl::is_point_to_point(name))
      add_time(time.bubble, slice.duration);
  }
  if (first_transfer != nullptr) {
    time.stage = last_transfer->end() - first_transfer->start - time.bubble;
  }
  add_differences(time);
  time.preparing = has_host_events(step) ? slices.wait_for_work(step.start) : 0;
  return time;
}

void add_free_time(const Slice& slice, std::span<const StepWindow> steps,
                   std::span<StepTime> times) {
  if (!steps.front().marked) {
    add_time(times.front().free, slice.duration);
    return;
  }
  auto step = first_ending_after(steps, slice.start);
  for (; step != steps.end() && step->start < slice.end(); ++step) {
    add_time(times[step - steps.begin()].free,
             std::min(slice.end(), step->end) - std::max(slice.start, step->start));
  }
}

std::vector<StepTime> times_of(std::span<const StepWindow> steps, const Slices& slices,
                               BreakdownRule rule) {
  const bool clips = rule == BreakdownRule::clipped_to_window;
  std::vector<StepTime> times;
  times.reserve(steps.size());
  for (const StepWindow& step : steps) {
    times.push_back(clips ? time_of(step, slices) : time_of_whole_slices(step, slices));
  }
  if (!clips) return times;
  for (const Slice& slice : slices.all()) {
    if (slices.activity_of(slice) == Activity::free) add_free_time(slice, steps, times);
  }
  return times;
}

class StepBreakdown {
 public:
  explicit StepBreakdown(Context& context) : context_(context), store_(context, is_read) {}

  void take_recorded(const Batch<StepTime>& times) {
    if (recorded_.empty()) recorder_ = context_.input_stage();
    if (context_.input_stage() != recorder_) return;
    recorded_.insert(recorded_.end(), times.begin(), times.end());
  }

  void take_device(const Batch<Event>& events) {
    if (!recorded_.empty()) return;
    has_timeline_ = true;
    for (const Event& event : events) store_.add(event);
  }

  void take_steps(const Batch<StepWindow>& steps) {
    std::ranges::copy_if(steps, std::back_inserter(steps_), &StepWindow::selected);
  }

  void finish() {
    if (!recorded_.empty()) return emit_recorded();
    if (!has_timeline_ || steps_.empty()) return;
    if (info_of(context_.capture()).profiler_level == "LevelNone") return;
    if (!store_.layers().has(Layer::overlap)) {
      return context_.report(no_overlap_layer, {},
                             "the timeline has no Overlap Analysis layer, so steps are not broken "
                             "down");
    }
    std::vector<StepTime> times =
        times_of(steps_, Slices(store_), framework_of(context_.capture()).breakdown_rule);
    for (const StepTime& time : times) {
      if (is_possible_step(time)) continue;
      context_.report(impossible_sum, {},
                      fmt::format("the timeline's slices in step {} come to a negative time or to "
                                  "over a week; left out that step's breakdown",
                                  time.step));
    }
    std::erase_if(times, std::not_fn(is_possible_step));
    context_.emit(std::move(times));
  }

 private:
  void emit_recorded() {
    const bool is_unmarked = recorded_.size() == 1 && recorded_.front().step == 0;
    const NumberSet chosen = is_unmarked ? NumberSet() : chosen_steps(context_);
    std::erase_if(recorded_, [&](const StepTime& time) { return !chosen.contains(time.step); });
    context_.emit(std::move(recorded_));
  }

  Context& context_;
  std::string recorder_;
  std::vector<StepTime> recorded_;
  bool has_timeline_ = false;
  SliceStore store_;
  std::vector<StepWindow> steps_;
};

/// It reports nothing, since StepBreakdown meets the same faults.
class ClippedBreakdown {
 public:
  explicit ClippedBreakdown(Context& context) : context_(context), store_(context, is_read) {}

  void take_device(const Batch<Event>& events) {
    for (const Event& event : events) store_.add(event);
  }
  void take_steps(const Batch<StepWindow>& steps) {
    steps_.insert(steps_.end(), steps.begin(), steps.end());
  }

  void finish() {
    open_at_markers(steps_);
    std::erase_if(steps_, std::not_fn(&StepWindow::selected));
    if (steps_.empty() || !store_.layers().has(Layer::overlap)) return;
    std::vector<StepTime> times =
        times_of(steps_, Slices(store_), BreakdownRule::clipped_to_window);
    std::erase_if(times, std::not_fn(is_possible_step));
    context_.emit(std::move(times));
  }

 private:
  Context& context_;
  SliceStore store_;
  std::vector<StepWindow> steps_;
};

bool needs_clipped_breakdown(const Capture& capture) {
  return framework_of(capture).breakdown_rule != BreakdownRule::clipped_to_window &&
         info_of(capture).profiler_level != "LevelNone";
}

}  // namespace

void register_step_breakdown(Registry& registry) {
  registry
      .add<StepBreakdown>("step_breakdown", Scope::capture,
                          "Divides each step into computing, communication and free time, from "
                          "the timeline's Overlap Analysis layer.")
      .input("recorded", &StepBreakdown::take_recorded,
             "rows that the capture brings ready; those of the first stage that has any are passed "
             "on instead",
             Need::optional)
      .input("device", &StepBreakdown::take_device, "msprof's layers", Need::optional)
      .ignoring_spans()
      .input("steps", &StepBreakdown::take_steps, "the windows; only selected ones get a row")
      .option(steps_option("The steps, such as 3-5, to keep of the recorded rows."))
      .check(check_steps_option)
      .output<StepTime>("a row for each step");
  registry
      .add<ClippedBreakdown>("clipped_step_breakdown", Scope::capture,
                             "Divides torch_npu's steps by the rule for MindSpore's, for the "
                             "diagnosis. torch_npu's own rule loses the wait before a step's first "
                             "kernel, or books it to the step before.")
      .input("device", &ClippedBreakdown::take_device, "msprof's layers")
      .ignoring_spans()
      .input("steps", &ClippedBreakdown::take_steps, "the windows; only selected ones get a row")
      .output<StepTime>("a row for each step")
      .only_if(needs_clipped_breakdown);
}

}  // namespace tracemill::timeline
