#include "stages/digest/step_summary.hpp"

#include <algorithm>
#include <string>

#include "stages/digest/step_placement.hpp"

namespace tracemill::digest {
namespace {

Intervals joined(Intervals first, const Intervals& second) {
  first.insert(first.end(), second.begin(), second.end());
  return merged(std::move(first));
}

void copy_breakdown(const StepTime& time, Step& step) {
  step.set_compute_ns(time.computing);
  step.set_exposed_communication_ns(time.not_overlapped);
  step.set_overlapped_communication_ns(time.overlapped);
  step.set_idle_ns(time.free);
}

/// Only as far as the window has room: a host that runs ahead prepares while the device still works
/// on the step before, and torch_npu may have booked the wait to that step.
Nanoseconds uncounted_first_wait(const PlacedStep& step) {
  const StepTime& time = *step.breakdown;
  const Nanoseconds room = step.window.length() - time.computing - time.not_overlapped - time.free;
  return step.number == 0 ? 0
                          : std::max<Nanoseconds>(std::min(room, time.preparing.value_or(0)), 0);
}

/// For a capture with kernels but no Overlap Analysis.
void work_out_breakdown(const Intervals& computing, const Intervals& communicating,
                        const Intervals& busy, Interval window, Step& step) {
  const Nanoseconds busy_time = coverage(busy, window).total;
  step.set_compute_ns(coverage(computing, window).total);
  step.set_exposed_communication_ns(busy_time - step.compute_ns());
  step.set_overlapped_communication_ns(coverage(communicating, window).total -
                                       step.exposed_communication_ns());
  step.set_idle_ns(window.length() - busy_time);
}

void write_launch_lags(const Intervals& launches, Digest& digest) {
  const Intervals windows = windows_of(digest);
  std::vector<std::vector<Nanoseconds>> lags(windows.size());
  for (const Interval launch : launches) {
    if (const auto step = index_holding(windows, launch.end))
      lags[*step].push_back(launch.length());
  }
  for (int step = 0; step < digest.steps_size(); ++step) {
    if (lags[step].empty()) continue;
    const auto middle = lags[step].begin() + lags[step].size() / 2;
    std::ranges::nth_element(lags[step], middle);
    digest.mutable_steps(step)->set_launch_lag_ns(*middle);
  }
}

/// The kernel after a collective is often recorded as starting just before the collective ends.
Nanoseconds wait_at_end(const Intervals& computing, Interval piece) {
  constexpr Nanoseconds edge_error = 300'000;
  constexpr int gap_to_touch_ratio = 3;
  const Nanoseconds edge = std::min(piece.length() / 5, std::max(edge_error, piece.length() / 50));
  const Coverage in_edge = coverage(computing, {piece.end - edge, piece.end});
  const Nanoseconds gap = coverage(computing, {piece.start, piece.end - edge}).tail;
  return gap >= gap_to_touch_ratio * in_edge.total ? gap + edge - in_edge.total : in_edge.tail;
}

void write_activity(const StepEvidence& evidence, Digest& digest) {
  std::vector<Nanoseconds> cuts;
  for (const Interval window : windows_of(digest)) {
    if (window.length() > 0) cuts.insert(cuts.end(), {window.start, window.end});
  }
  if (cuts.empty()) return;
  const auto [first, last] = std::ranges::minmax(cuts);
  Intervals operators = evidence.communicating;
  operators.insert(operators.end(), evidence.fused.begin(), evidence.fused.end());
  for (const Interval time : operators) {
    if (time.start >= first && time.start < last) cuts.insert(cuts.end(), {time.start, time.end});
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  Activity& activity = *digest.mutable_activity();
  activity.set_start_ns(first);
  operators = merged(std::move(operators));
  const Intervals own_work = without(evidence.computing, merged(evidence.fused));
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    const Interval piece{cuts[i - 1], cuts[i]};
    const Coverage computing = coverage(own_work, piece);
    const bool may_wait = computing.total > 0 && index_holding(operators, piece.start);
    activity.add_length_ns(piece.length());
    activity.add_compute_ns(computing.total);
    activity.add_tail_ns(may_wait ? wait_at_end(own_work, piece) : computing.tail);
  }
}

}  // namespace

void StepEvidence::state(std::int64_t step, Interval time) {
  Interval& span = stated_spans.try_emplace(step, time).first->second;
  span = {std::min(span.start, time.start), std::max(span.end, time.end)};
}

void write_steps(const StepEvidence& evidence, Digest& digest) {
  const Intervals communicating = merged(evidence.communicating);
  const Intervals busy = joined(communicating, evidence.computing);
  const Intervals occupied = joined(joined(busy, evidence.host_fetches), evidence.device_fetches);
  const std::vector<PlacedStep> inferred = place_inferred_steps(evidence, busy);
  const bool marked =
      inferred.empty() && std::ranges::any_of(evidence.windows, &StepWindow::marked);
  const bool knows_compute = !evidence.computing.empty();
  for (const PlacedStep& placed : inferred.empty() ? place_steps(evidence) : inferred) {
    Step& step = *digest.add_steps();
    step.set_number(placed.number);
    step.set_start_ns(placed.window.start);
    step.set_end_ns(placed.window.end);
    if (marked) step.set_host_start_ns(placed.marker.start);
    if (placed.breakdown != nullptr) {
      copy_breakdown(*placed.breakdown, step);
      if (evidence.breakdowns_lack_first_wait) {
        step.set_idle_ns(step.idle_ns() + uncounted_first_wait(placed));
      }
    } else {
      work_out_breakdown(evidence.computing, communicating, busy, placed.window, step);
    }
    // With both kinds of fetch, the device's is the same wait seen from the other side.
    step.set_data_wait_ns(std::max(coverage(evidence.host_fetches, placed.marker).total,
                                   coverage(evidence.device_fetches, placed.window).total));
    if (!knows_compute) continue;
    const Coverage covered = coverage(occupied, placed.window);
    step.set_longest_pause_ns(covered.longest_gap);
    step.set_idle_in_fetch_ns(covered.total - coverage(busy, placed.window).total);
  }
  const bool is_numbered = digest.steps_size() > 0 && digest.steps().rbegin()->number() != 0;
  if (!inferred.empty()) digest.set_steps_from(std::string(evidence.inferred.front().from.view()));
  digest.set_has_step_markers(inferred.empty() ? is_numbered || marked
                                               : digest.steps_from() == "markers");
  digest.set_has_host_events(!evidence.host_fetches.empty());
  digest.set_has_launches(!evidence.launches.empty());
  write_launch_lags(evidence.launches, digest);
  if (knows_compute) write_activity(evidence, digest);
}

Intervals windows_of(const Digest& digest) {
  Intervals windows;
  for (const Step& step : digest.steps()) windows.push_back({step.start_ns(), step.end_ns()});
  return windows;
}

}  // namespace tracemill::digest
