#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <map>
#include <utility>

#include "stages/captures/candidate.hpp"
#include "stages/captures/jobs.hpp"
#include "stages/raw/settings.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

constexpr Nanoseconds latest_epoch_time = 4 * earliest_epoch_time;  // in 2096
constexpr std::size_t table_tail_bytes = 4096;
constexpr std::size_t scanned_communication_bytes = 1 << 20;

std::optional<Nanoseconds> stamp_in(std::string_view name) {
  namespace chrono = std::chrono;
  const std::string digits = timestamp_in(name);
  if (digits.empty()) return std::nullopt;
  const auto field = [&](std::size_t at, std::size_t size) {
    return static_cast<int>(parse_integer(digits.substr(at, size)).value_or(0));
  };
  const chrono::year_month_day date = chrono::year(field(0, 4)) / field(4, 2) / field(6, 2);
  if (!date.ok() || date.year() > chrono::year(2095) || date.year() < chrono::year(1970)) {
    return std::nullopt;
  }
  const auto time = chrono::sys_days(date) + chrono::hours(field(8, 2)) +
                    chrono::minutes(field(10, 2)) + chrono::seconds(field(12, 2)) +
                    chrono::milliseconds(field(14, 3));
  return chrono::nanoseconds(time.time_since_epoch()).count();
}

std::optional<Nanoseconds> stamp_of(const Capture& capture) {
  if (const auto own = stamp_in(base_name(capture.path))) return own;
  for (const InputFile& file : capture.files) {
    const std::string_view name = file.name;
    if (file.role.empty()) continue;
    if (const auto stamp = stamp_in(name.substr(0, name.find('/')))) return stamp;
  }
  return stamp_in(capture.name);
}

Nanoseconds last_modified(const Capture& capture) {
  Nanoseconds latest = 0;
  for (const InputFile& file : capture.files) {
    if (!file.role.empty()) latest = std::max(latest, file.modified_ns);
  }
  return std::min(latest, latest_epoch_time);
}

std::vector<Nanoseconds> start_times_in(std::string_view table) {
  std::vector<Nanoseconds> times;
  for (const std::string& cell : cells_of(table, "Task Start Time(us)", "Start Time(us)")) {
    const Nanoseconds time = parse_microseconds(cell).value_or(0);
    if (time > earliest_epoch_time && time < latest_epoch_time) times.push_back(time);
  }
  return times;
}

/// Its header and last rows. If it is compressed or UTF-16, these make no table.
std::string table_end(const InputFile& table) {
  std::ifstream file(table.path, std::ios::binary);
  std::string text(table_tail_bytes, '\0');
  const auto read = [&] {
    return std::string_view(text.data(), file.read(text.data(), std::ssize(text)).gcount());
  };
  const std::string_view head = read();
  const std::string header(head.substr(0, head.find('\n')));
  file.clear();
  file.seekg(
      static_cast<std::streamoff>(table.size - std::min<std::uint64_t>(table.size, text.size())));
  const std::string_view tail = read();
  return header + std::string(tail.substr(std::min(tail.size(), tail.find('\n'))));
}

void read_raw_period(Recording& recording) {
  const std::optional<raw::ProfiledTime> time = raw::read_profiled_time(recording.capture().files);
  if (!time) return;
  recording.when = time->begin;
  recording.end_is_guessed = !time->end;
  recording.period = Extent{time->begin, time->end.value_or(time->begin + clock_slack)};
}

/// For the lists of database::Contents that have a first and a last.
std::optional<Extent> extent_of(const std::vector<std::int64_t>& ends) {
  if (ends.empty()) return std::nullopt;
  return Extent{ends.front(), ends.back()};
}

void read_period(Recording& recording) {
  recording.period = extent_of(database::contents_of(recording.capture()).period);
  if (recording.period) {
    recording.when = recording.period->first;
    return;
  }
  if (info_of(recording.capture()).kind == CaptureKind::raw) return read_raw_period(recording);
  auto tables = recording.capture().files_of(role::op_summary);
  if (tables.empty()) tables = recording.capture().files_of(role::kernel_details);
  if (tables.empty()) return;
  const std::string head = table_head(*tables.front());
  std::vector<Nanoseconds> times = start_times_in(head);
  if (times.empty()) return;
  std::ranges::sort(times);
  recording.when = times[times.size() / 2];  // one damaged cell must not date the capture

  Extent period{times.front(), times.back()};
  const std::vector<Nanoseconds> late = start_times_in(table_end(*tables.back()));
  for (const Nanoseconds time : late) period.last = std::max(period.last, time);
  recording.end_is_guessed = late.empty();
  if (late.empty()) period.last += clock_slack;
  recording.period = period;
}

std::optional<Extent> read_steps(const Capture& capture) {
  std::optional<Extent> steps = extent_of(database::contents_of(capture).steps);
  for (const InputFile* table : capture.files_of(role::step_trace_time)) {
    for (const std::string& cell : cells_of(table_head(*table), "Step")) {
      const std::int64_t step = parse_integer(cell).value_or(-1);
      if (step < 0) continue;
      steps = steps ? Extent{std::min(steps->first, step), std::max(steps->last, step)}
                    : Extent{step, step};
    }
  }
  return steps;
}

void read_names(Recording& recording) {
  const Capture& capture = recording.capture();
  std::vector<std::string_view> parts = split(capture.name, '/');
  const std::string_view own = parts.back();
  parts.pop_back();
  for (const std::string_view folder : parts) {
    const bool is_hosts =
        folder == capture.host || capture.host.starts_with(std::string(folder) + '.');
    if (!is_hosts && !folder.starts_with("PROF_")) recording.folders.emplace_back(folder);
  }
  const std::string worker = worker_in(own).name;
  if (!own.starts_with("PROF_")) recording.own_name = worker.empty() ? own : worker;
}

Recording examine_one(FoundCapture& found) {
  const Capture& capture = found.capture;
  Recording recording{.found = &found,
                      .host = capture.host.starts_with("localhost") ? "" : capture.host,
                      .world_size = info_of(capture).world_size,
                      .steps = read_steps(capture),
                      .stamp = stamp_of(capture)};
  recording.communicates = std::ranges::any_of(capture.files, [](const InputFile& file) {
    const std::string_view name = base_name(file.name);
    return name.starts_with("communication") || name.starts_with("hccl_statistic") ||
           raw::is_about_communication(name);
  });
  recording.communicates |= database::contents_of(capture).communicates;
  read_period(recording);
  read_names(recording);
  return recording;
}

/// Containers, and workers that the user named, may all have one name. It shows when a device of
/// that "host" has two ranks.
void distrust_shared_names(std::span<Recording> recordings) {
  std::map<std::pair<std::string, int>, int> rank_by_device;
  std::set<std::string> shared;
  for (const Recording& recording : recordings) {
    const Capture& capture = recording.capture();
    if (capture.device < 0 || capture.rank == no_rank) continue;
    const auto [known, is_new] =
        rank_by_device.try_emplace({recording.host, capture.device}, capture.rank);
    if (known->second != capture.rank) shared.insert(recording.host);
  }
  for (Recording& recording : recordings) {
    if (shared.contains(recording.host)) recording.host.clear();
  }
}

/// Copying a capture changes its files' times but not its names, so names count first.
void date_those_without_kernels(std::span<Recording> recordings) {
  std::map<std::string, Nanoseconds> time_zones;  // by host; any host's under ""
  for (const Recording& recording : recordings) {
    if (!recording.period || !recording.stamp) continue;
    time_zones.try_emplace(recording.host, recording.when - *recording.stamp);
    time_zones.try_emplace("", recording.when - *recording.stamp);
  }
  for (Recording& recording : recordings) {
    if (recording.period) continue;
    const Nanoseconds zone = time_zones[time_zones.contains(recording.host) ? recording.host : ""];
    recording.when = recording.stamp
                         ? std::clamp<Nanoseconds>(*recording.stamp + zone, 0, latest_epoch_time)
                         : last_modified(recording.capture());
  }
}

bool names_a_role(std::string_view word) {
  constexpr auto common =
      std::to_array<std::string_view>({"ascend", "ms", "pt", "worker", "device", "npu", "card",
                                       "step", "iter", "epoch", "run", "window"});
  // More digits than "e2e" has make it a date or an id.
  return !word.empty() && !is_digit(word.front()) && std::ranges::count_if(word, is_digit) < 2 &&
         std::ranges::count(common, word) == 0 && word != "rank" && !word.starts_with("node") &&
         !word.starts_with("host");
}

}  // namespace

std::int64_t Extent::gap_to(const Extent& other) const {
  return std::max(first, other.first) - std::min(last, other.last);
}

const UsedGroups& Recording::groups() const {
  if (known_groups) return *known_groups;
  UsedGroups& groups = known_groups.emplace();
  auto files = capture().files_of(role::communication_matrix);
  if (files.empty()) files = capture().files_of(role::communication);
  try {
    if (files.empty()) {
      for (const std::string& hash : database::groups_in(capture()))
        groups.hashes.insert('@' + hash);
      groups.are_all = !groups.hashes.empty();
      return groups;
    }
    // Operators are keyed <name>@<hash>.
    const std::string text = read_small_text(*files.front(), scanned_communication_bytes);
    for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at + 1)) {
      const std::size_t end = text.find_first_not_of("0123456789", at + 1);
      if (end != std::string::npos && end > at + 1) groups.hashes.insert(text.substr(at, end - at));
    }
    groups.are_all = !groups.hashes.empty() && text.size() < scanned_communication_bytes / 2 &&
                     trim(text).ends_with('}');
  } catch (const InputError&) {
    return groups;  // the file's reader will say what is wrong
  }
  return groups;
}

std::vector<Recording> examine(std::span<FoundCapture> captures) {
  std::vector<Recording> recordings;
  recordings.reserve(captures.size());
  for (FoundCapture& found : captures) recordings.push_back(examine_one(found));
  distrust_shared_names(recordings);
  date_those_without_kernels(recordings);
  return recordings;
}

std::string role_words(std::string_view folder) {
  std::string text = to_lower(folder);
  const auto separates = [](char c) {
    return !is_digit(c) && (c < 'a' || c > 'z') && static_cast<unsigned char>(c) < 0x80;
  };
  std::ranges::replace_if(text, separates, ' ');
  std::vector<std::string> words;
  for (std::string_view word : split(text, ' ')) {
    while (!word.empty() && is_digit(word.back())) word.remove_suffix(1);
    if (names_a_role(word)) words.emplace_back(word);
  }
  return join(words, "_");
}

}  // namespace tracemill::captures
