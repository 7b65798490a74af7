#include <charconv>

#include <fmt/core.h>

#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/steps.hpp"

namespace tracemill::timeline {
namespace {

constexpr ProblemKind steps_unknown{"steps_without_markers", Severity::note};
constexpr ProblemKind none_chosen{"no_step_chosen", Severity::note};

std::optional<std::int64_t> marked_step(std::string_view name) {
  constexpr std::string_view marker = "ProfilerStep#";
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
  bool empty() const { return start > end; }
};

class StepWindows {
 public:
  explicit StepWindows(Context& context)
      : context_(context), info_(info_of(context.capture())), chosen_(chosen_steps(context)) {}

  void take_host(const Batch<Event>& events) {
    for (const Event& event : events) {
      if (event.phase == phase::slice) host_slices_.add(event);
      if (event.phase != phase::slice && event.phase != phase::instant) continue;
      if (const auto step = marked_step(event.name.view())) markers_[*step].add(event);
    }
  }

  void take_device(const Batch<Event>& events) {
    if (info_.kind != CaptureKind::analysed) return;
    for (const Event& event : events) {
      layers_.learn(event);
      if (event.phase == phase::slice && marked_step(event.name.view())) recorded_.push_back(event);
    }
  }

  void take_launches(const Batch<Launch>& launches) {
    index_markers();
    if (!index_.has_markers()) return;
    for (const Launch& launch : launches) {
      if (!launch.on_device()) continue;
      const StepWindow* const step = index_.by_marker(launch.launch_start);
      if (step == nullptr) continue;
      Nanoseconds& end = steps_[step - index_.steps().data()].end;
      end = std::max(end, launch.end());
    }
  }

  void finish() {
    index_markers();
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
  void index_markers() {
    if (std::exchange(is_indexed_, true)) return;
    const bool has_host_layer = layers_.has(Layer::framework);
    for (const Event& marker : recorded_) {
      if (has_host_layer && layers_.kind(marker.pid) != Layer::framework) continue;
      markers_[*marked_step(marker.name.view())].add(marker);
    }
    for (const auto& [step, marker] : markers_) {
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

  StepWindow whole_capture() const {
    if (!chosen_.is_everything() && info_.kind != CaptureKind::analysed) {
      context_.report(steps_unknown, {},
                      "there are no ProfilerStep markers to choose steps by; kept everything");
    }
    StepWindow step{.marked = false, .splits_tables = false};
    if (!host_slices_.empty()) {
      step.start = step.marker_start = host_slices_.start;
      step.end = step.marker_end = host_slices_.end;
    }
    return step;
  }

  Context& context_;
  CaptureInfo info_;
  NumberSet chosen_;

  Hull host_slices_;
  std::map<std::int64_t, Hull> markers_;
  Layers layers_;
  std::vector<Event> recorded_;  // the markers of an analysed trace

  bool is_indexed_ = false;
  StepIndex index_;
  std::vector<StepWindow> steps_;
};

}  // namespace

void register_step_windows(Registry& registry) {
  registry
      .add<StepWindows>("step_windows", Scope::capture,
                        "Finds the steps from their ProfilerStep markers, and for each the window "
                        "in which the device did its work.")
      .input("host", &StepWindows::take_host, "the MindSpore layer", Need::optional)
      .input("device", &StepWindows::take_device,
             "read only in an analysed capture, whose trace holds its markers", Need::optional)
      .input("launches", &StepWindows::take_launches,
             "a window lasts until the work launched in its marker is done", Need::optional)
      .option(
          steps_option("The steps, such as 3-5, that traces and tables by step are limited to."))
      .check(check_steps_option)
      .output<StepWindow>("every step by number; without markers, the one step 0");
}

}  // namespace tracemill::timeline
