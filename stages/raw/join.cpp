#include "stages/raw/join.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "tracemill/ascend/events.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::raw {
namespace {

constexpr ProblemKind ambiguous_runs{"raw_ambiguous_runs", Severity::damage};
constexpr ProblemKind host_records_lost{"raw_host_records_missing", Severity::damage};
constexpr ProblemKind device_records_lost{"raw_device_records_missing", Severity::damage};
constexpr ProblemKind flips_lost{"raw_flips_missing", Severity::damage};

std::optional<Interval> interval_of(const DeviceRun& run, const Clock& clock) {
  const std::optional<Nanoseconds> start = clock.time_of(run.tick);
  const std::optional<Nanoseconds> end = clock.time_of(run.end_tick);
  if (!start || !end || !is_plausible_event(*start, *end - *start)) return std::nullopt;
  return Interval{*start, *end};
}

/// `runs` are in the order of their ids, so that a task's sub-tasks come just before it.
void relate(std::span<const DeviceRun> runs, std::span<JoinedRun> joined) {
  std::vector<std::uint32_t> divided_batches;  // of this stream and task
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const DeviceRun& run = runs[at];
    if (at > 0) {
      const DeviceRun& last = runs[at - 1];
      if (last.stream != run.stream || last.task != run.task) divided_batches.clear();
      if (last.ids() == run.ids() && last.batch == run.batch) {
        joined[at].repetition = joined[at - 1].repetition + 1;
      }
    }
    const bool is_divided = std::ranges::count(divided_batches, run.batch) > 0;
    if (run.context != none && !is_divided) divided_batches.push_back(run.batch);
    joined[at].has_subtasks = run.context == none && is_divided;
  }
}

bool launches_kernel(const Track& track) {
  return track.type.view().starts_with("KERNEL") && track.communication == nullptr;
}

/// When the host launched the task, if the device should have run it. A graph may be loaded and
/// never run.
std::optional<Nanoseconds> due_since(const Track& track, const Clock& clock) {
  const std::optional<Nanoseconds> time = clock.time_of(track.tick);
  return track.model == none && time >= clock.begin ? time : std::nullopt;
}

std::vector<bool> find_tracks_with_runs(std::span<const JoinedRun> runs,
                                        std::span<const Track> tracks) {
  std::vector<bool> has_run(tracks.size());
  for (const JoinedRun& run : runs) {
    if (run.host.track != nullptr) has_run[run.host.track - tracks.data()] = true;
  }
  return has_run;
}

/// If one side lacks a flip, its tasks are sought in the wrong batch from there on. Then a launch
/// has no run, while a later run of its id has no launch, or one that has run already.
void check_flips(const Context& context, const Clock& host_clock, std::span<const DeviceRun> device,
                 std::span<const JoinedRun> runs, std::span<const Track> tracks) {
  const std::vector<bool> has_run = find_tracks_with_runs(runs, tracks);
  absl::flat_hash_map<std::pair<std::uint16_t, std::uint16_t>, const Track*> never_run;
  for (std::size_t at = 0; at < tracks.size(); ++at) {
    if (has_run[at] || !due_since(tracks[at], host_clock)) continue;
    never_run.try_emplace({tracks[at].stream, tracks[at].task}, &tracks[at]);
  }
  const auto strays = std::ranges::count_if(runs, [&](const JoinedRun& run) {
    const Track* const own = run.host.track;
    if (own != nullptr && (run.repetition == 1 || own->model != none)) return false;
    const DeviceRun& ran = device[run.index];
    const auto other = never_run.find(std::pair(ran.stream, ran.task));
    return other != never_run.end() && other->second->batch != ran.batch &&
           due_since(*other->second, host_clock) <= run.time.start;
  });
  if (strays == 0) return;
  context.report(flips_lost, place_of(context.capture(), layout::scheduler),
                 fmt::format("disagrees with the host on where task ids start again, so {} or more "
                             "have a wrong name or none",
                             counted(strays, "task")));
}

/// Whole files, or their last slices, can vanish without a trace. Then the two sides disagree.
void check_agreement(const Context& context, const Settings& settings,
                     std::span<const JoinedRun> runs, std::span<const Track> tracks) {
  const auto check = [&](const ProblemKind& kind, const Layout& layout, std::size_t count,
                         std::size_t all, std::string_view noun, std::string_view complaint) {
    if (!is_large_share(count, all)) return;
    context.report(
        kind, place_of(context.capture(), layout),
        fmt::format("{} of {} {}", with_thousands(count), counted(all, noun), complaint));
  };
  std::size_t shown = 0;
  std::size_t unknown = 0;
  std::size_t kernels = 0;
  std::size_t unnamed = 0;
  for (const JoinedRun& run : runs) {
    const Track* const track = run.host.track;
    if (run.has_subtasks || run.time.end < settings.device_clock.begin) continue;
    ++shown;
    unknown += track == nullptr ? 1 : 0;
    if (track == nullptr || !launches_kernel(*track)) continue;
    ++kernels;
    unnamed += run.host.is_kernel ? 0 : 1;
  }
  check(host_records_lost, layout::tracks, unknown, shown, "task",
        "that the device ran are in no record of the host; they have no names, and count as idle "
        "time");
  check(host_records_lost, settings.is_level0 ? layout::calls : layout::nodes, unnamed, kernels,
        "kernel", "lack the host's description; they have no names, and count as idle time");

  // Some steps are never described, so only the loss of all tells.
  const auto is_step = [](const JoinedRun& run) { return run.host.is_step && !run.host.is_kernel; };
  const auto is_described = [](const JoinedRun& run) { return run.host.step_info != nullptr; };
  if (!settings.is_level0 && std::ranges::none_of(runs, is_described)) {
    const auto steps = static_cast<std::size_t>(std::ranges::count_if(runs, is_step));
    check(host_records_lost, layout::steps, steps, steps, "task",
          "of communication lack the host's description; their traffic and waits are unknown");
  }

  const std::vector<bool> has_run = find_tracks_with_runs(runs, tracks);
  std::size_t launched = 0;
  std::size_t lost = 0;
  for (std::size_t at = 0; at < tracks.size(); ++at) {
    if (!launches_kernel(tracks[at]) || !due_since(tracks[at], settings.host_clock)) continue;
    ++launched;
    lost += has_run[at] ? 0 : 1;
  }
  check(device_records_lost, layout::marks, lost, launched, "kernel",
        "that the host launched are in no record of the device");
}

}  // namespace

std::vector<JoinedRun> join_runs(const Context& context, const Settings& settings,
                                 std::span<const DeviceRun> runs, const HostTasks& host) {
  enum class Fate : std::uint8_t { joined, mistimed, ambiguous };
  constexpr std::size_t share = 4096;
  std::vector<JoinedRun> joined(runs.size());
  std::vector<Fate> fates(runs.size());
  context.parallel_for((runs.size() + share - 1) / share, [&](std::size_t part) {
    for (std::size_t at = part * share; at < std::min(runs.size(), (part + 1) * share); ++at) {
      const std::optional<Interval> time = interval_of(runs[at], settings.device_clock);
      const std::optional<HostTask> task = host.find(runs[at]);
      if (time && task) {
        joined[at] = {*time, *task};
      } else {
        fates[at] = time ? Fate::ambiguous : Fate::mistimed;
      }
      joined[at].index = static_cast<std::uint32_t>(at);
    }
  });
  relate(runs, joined);

  const auto report = [&](Fate fate, const ProblemKind& kind, const Layout& layout,
                          std::string_view complaint) {
    const auto first = std::ranges::find(fates, fate);
    if (first == fates.end()) return;
    const DeviceRun& run = runs[first - fates.begin()];
    context.report(
        kind, place_of(context.capture(), layout),
        fmt::format("left out a run of task {} on stream {}, {}", run.task, run.stream, complaint),
        std::count(first, fates.end(), fate));
  };
  report(Fate::mistimed, bad_record, layout::marks, "whose start or end is impossible");
  report(Fate::ambiguous, ambiguous_runs, layout::tracks, "which the host recorded several times");
  std::erase_if(joined, [&](const JoinedRun& run) { return fates[run.index] != Fate::joined; });

  context.sort(joined,
               [](const JoinedRun& a, const JoinedRun& b) { return a.time.start < b.time.start; });
  check_agreement(context, settings, joined, host.tracks());
  check_flips(context, settings.host_clock, runs, joined, host.tracks());
  return joined;
}

}  // namespace tracemill::raw
