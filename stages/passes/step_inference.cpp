// Finds the steps of a capture in which the profiler marked none.

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "stages/passes/named_marker.hpp"
#include "stages/passes/pattern.hpp"
#include "stages/passes/register.hpp"
#include "tracemill/ascend/passes.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace passes {
namespace {

constexpr ProblemKind marker_absent{"step_marker_not_found", Severity::note};

/// Iterations are the steps only if they hold this share of the kernels.
constexpr double least_share_in_iterations = 0.5;

/// Each graph counts its own, and the others' run within the steps of the one that takes longest.
std::vector<Iteration> of_the_main_graph(const std::vector<Iteration>& iterations) {
  std::map<std::optional<std::int64_t>, Nanoseconds> times;
  for (const Iteration& iteration : iterations) times[iteration.model_id] += iteration.duration;
  const auto main = std::ranges::max_element(times, {}, [](const auto& one) { return one.second; });
  std::vector<Iteration> chosen;
  for (const Iteration& iteration : iterations) {
    if (iteration.model_id == main->first) chosen.push_back(iteration);
  }
  std::ranges::stable_sort(chosen, {}, &Iteration::end);
  return chosen;
}

class StepInference {
 public:
  explicit StepInference(Context& context) : context_(context) {
    const std::string& name = context.options().text("marker");
    if (!name.empty()) marker_.emplace(name);
  }

  void take_events(const Batch<Event>& events) {
    if (!marker_) return;
    for (const Event& event : events) marker_->add(event, context_.input_stage());
  }

  void take_launches(const Batch<Launch>& launches) {
    if (!marker_) return;
    for (const Launch& launch : launches) marker_->add(launch);
  }

  void take_windows(const Batch<StepWindow>& windows) {
    is_marked_ |= std::ranges::any_of(windows, &StepWindow::marked);
  }

  void take_kernels(const Batch<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      is_marked_ |= kernel.step.value_or(0) != 0;
      if (marker_) marker_->add(kernel);
      if (marker_ || !is_marked_) kernels_.add(kernel);
    }
  }

  void take_step_times(const Batch<StepTime>& times) {
    is_marked_ |= std::ranges::any_of(times, [](const StepTime& time) { return time.step != 0; });
  }

  void take_iterations(const Batch<Iteration>& iterations) {
    iterations_.insert(iterations_.end(), iterations.begin(), iterations.end());
  }

  void finish() {
    kernels_.settle();
    std::vector<InferredStep> steps;
    if (marker_) steps = by_marker();
    if (steps.empty() && !is_marked_) steps = by_iterations();
    if (steps.empty() && !is_marked_) steps = numbered(find_pattern(kernels_), "pattern");
    context_.emit(std::move(steps));
  }

 private:
  std::vector<InferredStep> numbered(const Intervals& windows, std::string_view from) const {
    const Symbol origin = context_.symbols().intern(from);
    std::vector<InferredStep> steps;
    steps.reserve(windows.size());
    for (const Interval window : windows) {
      steps.push_back({std::ssize(steps) + 1, window.start, window.end, origin});
    }
    return steps;
  }

  std::vector<InferredStep> by_marker() const {
    const Intervals windows = marker_->windows(kernels_);
    if (windows.empty()) {
      context_.report(marker_absent, {},
                      fmt::format("no kernel, host operator or mstx range has '{}' in its name, so "
                                  "the steps are found without it",
                                  printable(marker_->name())));
    }
    return numbered(windows, "markers");
  }

  std::vector<InferredStep> by_iterations() const {
    const std::vector<Iteration> iterations = of_the_main_graph(iterations_);
    std::vector<InferredStep> steps;
    for (const Iteration& iteration : iterations) {
      const bool follows = !steps.empty() && iteration.number <= steps.back().step + 1;
      Nanoseconds start = follows ? steps.back().end : start_of(iteration);
      if (!steps.empty()) start = std::max(start, steps.back().end);
      if (start >= iteration.end) continue;
      steps.push_back({follows ? steps.back().step + 1 : iteration.number, start, iteration.end,
                       context_.symbols().intern("iterations")});
    }
    const auto inside = std::ranges::count_if(kernels_.runs, [&](const auto& run) {
      return index_holding(steps, run.time.start).has_value();
    });
    if (inside < least_share_in_iterations * kernels_.runs.size()) steps.clear();
    return steps;
  }

  Nanoseconds start_of(const Iteration& iteration) const {
    if (iteration.forward_start != 0) return iteration.forward_start - iteration.data_wait;
    return kernels_.runs.empty() ? iteration.end : kernels_.runs.front().time.start;
  }

  Context& context_;
  std::optional<NamedMarker> marker_;
  bool is_marked_ = false;
  KernelSequence kernels_;
  std::vector<Iteration> iterations_;
};

}  // namespace
}  // namespace passes

RecordType InferredStep::describe() {
  return Describe<InferredStep>("inferred_step")
      .column("step", &InferredStep::step)
      .time("start_us", &InferredStep::start)
      .time("end_us", &InferredStep::end)
      .column("from", &InferredStep::from, "markers, iterations or pattern");
}

void register_passes_stages(Registry& registry) {
  using passes::StepInference;
  // In the order in which they come, so that none waits for its turn.
  constexpr Need optional = Need::optional;
  registry
      .add<StepInference>("step_inference", Scope::capture,
                          "Finds steps that the profiler did not mark: by a marker that you name, "
                          "by step_trace's iterations, or by a repeating pattern of kernels.")
      .input("events", &StepInference::take_events, "in which to look for the marker", optional)
      .ignoring_spans()
      .input("launches", &StepInference::take_launches,
             "a step lasts until the work launched in it is done", optional)
      .input("steps", &StepInference::take_windows, "the profiler's own, which come first",
             optional)
      .input("kernels", &StepInference::take_kernels, "for the pattern or the marker", optional)
      .input("step_times", &StepInference::take_step_times, "may show that steps were marked",
             optional)
      .input("iterations", &StepInference::take_iterations, "the rows of step_trace", optional)
      .option({.name = "marker",
               .help = "The name, or a part of it, of a kernel, host operator or mstx range that "
                       "comes once in each step. It overrides the profiler's steps."})
      .output<InferredStep>("each step; nothing if the profiler's stand, or none can be found");
}

}  // namespace tracemill
