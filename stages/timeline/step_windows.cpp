#include <charconv>
#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "stages/timeline/framework.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/ascend/steps.hpp"

namespace tracemill::timeline {
namespace {

constexpr ProblemKind steps_unknown{"steps_without_markers", Severity::note};
constexpr ProblemKind far_from_capture{"impossible_step_time", Severity::damage};
constexpr ProblemKind none_chosen{"no_step_chosen", Severity::note};

std::optional<std::int64_t> marked_step(std::string_view name, std::string_view marker) {
  const std::size_t found = name.find(marker);
  if (found == std::string_view::npos) return std::nullopt;
  const std::string_view number = name.substr(found + marker.size());
  std::int64_t step = 0;
  const auto result = std::from_chars(number.data(), number.data() + number.size(), step);
  return result.ec == std::errc() && step >= 0 ? std::optional(step) : std::nullopt;
}

/// The smallest span that holds all that it was given.
struct Hull {
  Nanoseconds start = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds end = std::numeric_limits<Nanoseconds>::min();

  void add(const Event& event) {
    start = std::min(start, event.start);
    end = std::max(end, event.end());
  }
};

/// When the capture was taken: the week in which most slices start, with those on either side.
class Era {
 public:
  void add(const Event& slice) {
    const std::int64_t number = slice.start / longest_duration;
    if (last_ == nullptr || number != last_->first) last_ = &*weeks_.try_emplace(number).first;
    ++last_->second.count;
    last_->second.hull.add(slice);
  }

  /// Call this after the last `add`.
  void settle() {
    if (weeks_.empty()) return;
    middle_ = std::ranges::max_element(weeks_, {}, [](const auto& week) {
                return week.second.count;
              })->first;
    for (const auto& [number, week] : weeks_) {
      if (holds(week.hull.start))
        hull_ = {std::min(hull_.start, week.hull.start), std::max(hull_.end, week.hull.end)};
    }
  }

  bool holds(Nanoseconds time) const { return std::abs(time / longest_duration - middle_) <= 1; }
  /// Of the slices that it holds.
  const Hull& hull() const { return hull_; }

 private:
  struct Week {
    std::size_t count = 0;
    Hull hull;
  };

  std::map<std::int64_t, Week> weeks_;
  std::pair<const std::int64_t, Week>* last_ = nullptr;
  std::int64_t middle_ = 0;
  Hull hull_;
};

class StepWindows {
 public:
  explicit StepWindows(Context& context)
      : context_(context),
        info_(info_of(context.capture())),
        is_whole_(supplies(context.capture(), Supply::whole_timeline)),
        framework_(framework_of(context.capture())),
        chosen_(chosen_steps(context)) {}

  void take_host(const Batch<Event>& events) {
    for (const Event& event : events) {
      if (event.phase != phase::slice && event.phase != phase::instant) continue;
      if (!framework_.is_operator(event)) continue;
      const auto step = marked_step(event.name.view(), framework_.step_word);
      if (step) markers_.push_back({*step, event, true});
      if (step || event.phase == phase::slice) era_.add(event);
      has_host_slices_ |= event.phase == phase::slice;
    }
  }

  void take_device(const Batch<Event>& events) {
    has_device_ = true;
    if (!is_whole_) return;
    for (const Event& event : events) {
      layers_.learn(event);
      if (event.phase != phase::slice) continue;
      const auto step = marked_step(event.name.view(), framework_.step_word);
      if (step) markers_.push_back({*step, event, false});
      era_.add(event);
    }
  }

  void take_launches(const Batch<Launch>& launches) {
    index_markers();
    if (!index_.has_markers()) return;
    for (const Launch& launch : launches) {
      if (!launch.on_device()) continue;
      const StepWindow* const step = index_.by_marker(launch.launch_start);
      if (step == nullptr || !is_in_era(launch.name, launch.start)) continue;
      StepWindow& window = steps_[step - index_.steps().data()];
      window.end = std::max(window.end, launch.end());
      if (framework_.window_start == WindowStart::marker) continue;
      Nanoseconds& first = first_launched_.try_emplace(step->step, launch.start).first->second;
      first = std::min(first, launch.start);
    }
  }

  void finish() {
    index_markers();
    if (framework_.window_start == WindowStart::first_launched_slice) open_at_first_slices();
    if (steps_.empty()) return context_.emit(std::vector{whole_capture()});
    for (std::size_t index = 1; index < steps_.size(); ++index) {
      StepWindow& step = steps_[index];
      step.start = std::max(step.start, steps_[index - 1].end);
      step.end = std::max(step.end, step.start);
    }
    if (std::ranges::none_of(steps_, &StepWindow::selected)) {
      context_.report(
          none_chosen, {},
          fmt::format("none of the chosen steps is here: the capture has steps {} to {}",
                      steps_.front().step, steps_.back().step));
    }
    context_.emit(std::move(steps_));
  }

 private:
  struct Marker {
    std::int64_t step;
    Event event;
    bool is_from_host;  // else from a whole timeline, where device layers may repeat it
  };

  bool is_in_era(Symbol name, Nanoseconds start) const {
    if (era_.holds(start)) return true;
    context_.report(far_from_capture, {},
                    fmt::format("the event '{}' starts at {} us, over a week away from the rest of "
                                "the capture; left it out of the steps",
                                printable(name.view()), start / 1000));
    return false;
  }

  void index_markers() {
    if (std::exchange(is_indexed_, true)) return;
    era_.settle();
    const bool has_host_layer = layers_.has(Layer::framework);
    std::map<std::int64_t, Hull> joined;
    for (const auto& [step, event, is_from_host] : markers_) {
      if (!is_from_host && has_host_layer && layers_.kind(event.pid) != Layer::framework) continue;
      if (is_in_era(event.name, event.start)) joined[step].add(event);
    }
    for (const auto& [step, marker] : joined) {
      steps_.push_back({.step = step,
                        .start = marker.start,
                        .end = marker.end,
                        .marker_start = marker.start,
                        .marker_end = marker.end,
                        .splits_tables = info_.is_set_schedule != false && info_.jit_level != "O2",
                        .selected = chosen_.contains(step)});
    }
    index_.add(steps_);
  }

  void open_at_first_slices() {
    // Where launches are not recorded, the markers are all that there is to go by.
    if (!has_device_ || info_.profiler_level == "LevelNone") return;
    std::erase_if(steps_,
                  [&](const StepWindow& step) { return !first_launched_.contains(step.step); });
    for (StepWindow& step : steps_) step.start = first_launched_.at(step.step);
  }

  StepWindow whole_capture() const {
    if (!chosen_.is_everything() && lacks<Supply::results>(context_.capture())) {
      // Carried results may have steps of their own.
      context_.report(
          steps_unknown, {},
          fmt::format("there are no ProfilerStep markers {}to choose steps by; kept everything",
                      markers_.empty() ? "" : "with launches "));
    }
    StepWindow step{.marked = false, .splits_tables = false};
    if (has_host_slices_) {
      step.start = step.marker_start = era_.hull().start;
      step.end = step.marker_end = era_.hull().end;
    }
    return step;
  }

  Context& context_;
  CaptureInfo info_;
  bool is_whole_;
  const Framework& framework_;
  NumberSet chosen_;

  Era era_;
  bool has_host_slices_ = false;
  bool has_device_ = false;
  std::vector<Marker> markers_;
  Layers layers_;

  bool is_indexed_ = false;
  StepIndex index_;
  std::vector<StepWindow> steps_;
  std::map<std::int64_t, Nanoseconds> first_launched_;  // by step
};

}  // namespace

void register_step_windows(Registry& registry) {
  registry
      .add<StepWindows>("step_windows", Scope::capture,
                        "Finds the steps from their ProfilerStep markers, and for each the window "
                        "in which the device did its work.")
      .input("host", &StepWindows::take_host, "the framework's layer", Need::optional)
      .input("device", &StepWindows::take_device,
             "read only if it is a whole timeline, such as an analysed capture's, which holds the "
             "markers",
             Need::optional)
      .ignoring_spans()
      .input("launches", &StepWindows::take_launches,
             "a window lasts until the work launched in its marker is done", Need::optional)
      .option(
          steps_option("The steps, such as 3-5, that traces and tables by step are limited to."))
      .check(check_steps_option)
      .output<StepWindow>("every step by number; without markers, the one step 0");
}

}  // namespace tracemill::timeline
