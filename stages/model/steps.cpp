#include "tracemill/ascend/steps.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace tracemill {

void StepIndex::add(std::span<const StepWindow> steps) {
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  std::ranges::stable_sort(steps_, {}, &StepWindow::step);
  limited_ = !std::ranges::all_of(steps_, &StepWindow::selected);
  markers_ = stretches(&StepWindow::marker_start, &StepWindow::marker_end);
  windows_ = stretches(&StepWindow::start, &StepWindow::end);
}

// Markers can overlap, so a sweep gives each moment to the first step that is open at it.
std::vector<StepIndex::Stretch> StepIndex::stretches(Bound start, Bound end) const {
  std::vector<std::pair<Nanoseconds, std::size_t>> edges;
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    if (steps_[step].*start >= steps_[step].*end) continue;
    edges.emplace_back(steps_[step].*start, step);
    edges.emplace_back(steps_[step].*end, step);
  }
  std::ranges::sort(edges);

  std::vector<Stretch> result;
  std::set<std::size_t> open;
  Nanoseconds previous = 0;
  for (const auto& [time, step] : edges) {
    if (!open.empty() && previous < time) result.push_back({previous, time, *open.begin()});
    if (open.erase(step) == 0) open.insert(step);
    previous = time;
  }
  return result;
}

const StepWindow* StepIndex::find(const std::vector<Stretch>& stretches, Nanoseconds time) const {
  const auto found = index_holding(stretches, time);
  return found ? &steps_[stretches[*found].step] : nullptr;
}

const StepWindow* StepIndex::by_marker(Nanoseconds time) const {
  return has_markers() ? find(markers_, time) : by_window(time);
}

const StepWindow* StepIndex::by_window(Nanoseconds time) const {
  if (steps_.empty()) return nullptr;
  return has_markers() ? find(windows_, time) : &steps_.front();
}

const StepWindow* StepIndex::nearest(Nanoseconds time) const {
  if (steps_.empty()) return nullptr;
  if (!has_markers() || windows_.empty()) return &steps_.front();
  const auto after = first_ending_after(windows_, time);
  if (after == windows_.begin()) return &steps_[after->step];
  const auto before = std::prev(after);
  const bool earlier =
      after == windows_.end() || (time < after->start && time - before->end <= after->start - time);
  return &steps_[(earlier ? before : after)->step];
}

const StepWindow* StepIndex::by_number(std::int64_t step) const {
  const auto found = std::ranges::lower_bound(steps_, step, {}, &StepWindow::step);
  return found != steps_.end() && found->step == step ? &*found : nullptr;
}

Option steps_option(std::string help) {
  return {.name = "steps", .help = std::move(help)};
}

void check_steps_option(Check& check) {
  const std::string& text = check.options().text("steps");
  if (!NumberSet::parse(text)) {
    check.error("steps", "'" + text + "' is not a list of steps such as 3-5,8");
  }
}

NumberSet chosen_steps(const Context& context) {
  return NumberSet::parse(context.options().text("steps")).value();
}

void ChosenTimes::add(const StepWindow& step) {
  if (!step.selected) {
    is_limited_ = true;
    return;
  }
  Interval time{std::min(step.marker_start, step.start), step.end};
  for (; !times_.empty() && times_.back().end >= time.start; times_.pop_back()) {
    time = {std::min(time.start, times_.back().start), std::max(time.end, times_.back().end)};
  }
  times_.push_back(time);
}

}  // namespace tracemill
