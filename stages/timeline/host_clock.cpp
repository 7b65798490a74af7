#include "stages/timeline/host_clock.hpp"

#include <cmath>

#include <fmt/core.h>

#include "stages/database/files.hpp"
#include "stages/formats/json_document.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::timeline {
namespace {

__extension__ using Wide = __int128;

constexpr ProblemKind never_started{"host_event_never_started", Severity::note};
constexpr ProblemKind impossible_time{"host_event_impossible_time", Severity::damage};

constexpr double default_megahertz = 100;
constexpr double max_megahertz = 1e6;
constexpr double millihertz_per_megahertz = 1e9;
constexpr Wide nanoseconds_per_kilosecond = 1'000'000'000'000;
constexpr Wide nanoseconds_per_microsecond = 1000;

[[noreturn]] void refuse(const std::string& file, std::string_view cause) {
  throw InputError({.file = file},
                   fmt::format("{}, so host events cannot be placed on the timeline", cause));
}

const InputFile& required(const Context& context, const char* role, const char* usual_name) {
  const auto files = context.capture().files_of(role);
  if (files.empty()) refuse(usual_name, "is missing");
  return *files.front();
}

std::int64_t host_value(std::string_view log, std::string_view key, const std::string& file) {
  bool in_host_section = false;
  for (const std::string_view untrimmed : split(without_byte_order_mark(log), '\n')) {
    const std::string_view line = trim(untrimmed);
    if (line.starts_with('[')) in_host_section = line == "[Host]";
    const std::size_t separator = line.find_first_of(":=");
    if (!in_host_section || separator == std::string_view::npos) continue;
    if (trim(line.substr(0, separator)) != key) continue;
    if (untrimmed.end() == log.end()) refuse(file, fmt::format("is cut short in {}", key));
    if (const auto value = parse_integer(trim(line.substr(separator + 1)))) return *value;
  }
  refuse(file, fmt::format("has no number for {} in its [Host] section", key));
}

std::int64_t clock_value(JsonValue object, const char* key, const std::string& file) {
  const std::optional<std::int64_t> value = integer_in(object[key]);
  if (!value) refuse(file, fmt::format("has no number for {}", key));
  return *value;
}

bool is_megahertz(double number) {
  return number >= 1 / max_megahertz && number <= max_megahertz;
}

std::optional<double> stated_megahertz(const Context& context) {
  const InputFile& file = required(context, role::host_info, "host/info.json");
  const JsonDocument info = JsonDocument::load(context, file);
  const JsonValue frequency = info.root()["CPU"].at(0)["Frequency"];
  const std::optional<double> megahertz = real_in(frequency);
  if (!megahertz && trim(text_in(frequency).value_or("")).empty()) return std::nullopt;
  if (!megahertz || !is_megahertz(*megahertz)) {
    refuse(file.name, "has a CPU Frequency that is not a number of megahertz");
  }
  return megahertz;
}

std::optional<Nanoseconds> narrowed(Wide time) {
  const auto narrow = static_cast<Nanoseconds>(time);
  return narrow == time && is_plausible_event(narrow, 0) ? std::optional(narrow) : std::nullopt;
}

Nanoseconds in_range(Wide origin, const std::string& file) {
  const std::optional<Nanoseconds> time = narrowed(origin);
  if (!time) refuse(file, "gives a starting time that is out of range");
  return *time;
}

/// Adds what turns the host's monotonic time into time since the epoch.
Nanoseconds since_epoch(Wide monotonic, const Context& context) {
  const InputFile& file = required(context, role::start_info, "host/start_info");
  const JsonDocument start = JsonDocument::load(context, file);
  const Wide begin = clock_value(start.root(), "collectionTimeBegin", file.name);
  return in_range(monotonic + begin * nanoseconds_per_microsecond -
                      clock_value(start.root(), "clockMonotonicRaw", file.name),
                  file.name);
}

bool has_clock_folder(const Capture& capture) {
  return info_of(capture).has_prof_folder || !capture.files_of(role::host_start_log).empty();
}

}  // namespace

HostClock::HostClock(std::uint64_t origin_tick, Nanoseconds origin_time, double megahertz)
    : origin_tick_(origin_tick),
      origin_time_(origin_time),
      millihertz_(std::llround(megahertz * millihertz_per_megahertz)) {}

HostClock HostClock::of_counter(const Context& context) {
  const InputFile& file = required(context, role::host_start_log, "host/host_start.log");
  const std::string log = context.open_text(file).read_all();
  const auto tick = static_cast<std::uint64_t>(host_value(log, "cntvct", file.name));
  const Nanoseconds time = since_epoch(host_value(log, "clock_monotonic_raw", file.name), context);
  return {tick, time, stated_megahertz(context).value_or(default_megahertz)};
}

HostClock HostClock::of_capture(const Context& context) {
  return has_clock_folder(context.capture()) ? of_counter(context)
                                             : HostClock(0, 0, default_megahertz);
}

HostClock HostClock::of_torch_capture(const Context& context) {
  constexpr double a_tick_a_nanosecond = 1000;
  const Capture& capture = context.capture();
  // A job that is killed leaves no profiler_info. The driver states a frequency only for a counter
  // that works, and torch_npu then uses it.
  if (capture.files_of(role::profiler_info).empty() && has_clock_folder(capture) &&
      stated_megahertz(context)) {
    return of_counter(context);
  }
  const InputFile& file = required(context, role::profiler_info, "profiler_info.json");
  const JsonDocument info = JsonDocument::load(context, file);
  const JsonValue start = info.root()["start_info"];
  const bool counts_ticks = flag_in(info.root()["start_info"]["syscnt_enable"]).value_or(true);

  // torch_npu's own readings can be seconds from msprof's, so they never go with device data.
  if (has_clock_folder(capture) || !capture.files_of(role::timeline).empty() ||
      !capture.files_of(role::op_summary).empty() || database::has_main(capture)) {
    return counts_ticks ? of_counter(context)
                        : HostClock(0, since_epoch(0, context), a_tick_a_nanosecond);
  }
  const JsonValue end = info.root()["end_info"];
  const Wide wall_time = clock_value(end, "collectionTimeEnd", file.name);
  const Wide boot = wall_time - clock_value(end, "MonotonicTimeEnd", file.name);
  if (!counts_ticks) return {0, in_range(boot, file.name), a_tick_a_nanosecond};

  const double megahertz = real_in(info.root()["start_info"]["freq"]).value_or(0);
  if (!is_megahertz(megahertz)) refuse(file.name, "has a freq that is not a number of megahertz");
  return {static_cast<std::uint64_t>(clock_value(start, "start_cnt", file.name)),
          in_range(boot + clock_value(start, "start_monotonic", file.name), file.name), megahertz};
}

std::optional<Interval> HostClock::span_of(std::uint64_t start_tick, std::uint64_t end_tick,
                                           const Context& context, const InputFile& file,
                                           std::uint64_t offset) const {
  if (start_tick == 0) {
    context.report(never_started, {.file = file.name, .byte = offset},
                   "dropped a host event that has no start time");
    return std::nullopt;
  }
  const std::optional<Nanoseconds> start = time_of(start_tick);
  const std::optional<Nanoseconds> end = end_tick == start_tick ? start : time_of(end_tick);
  if (!start || !end || *end < *start || !is_plausible_event(*start, *end - *start)) {
    context.report(impossible_time, {.file = file.name, .byte = offset},
                   "skipped a host event that ends before it starts, or is out of range");
    return std::nullopt;
  }
  if (offset == 0) context.observe_time(*start);
  return Interval{*start, *end};
}

// In integers, since a CPU-only capture's ticks count from the epoch, past a double's precision.
std::optional<Nanoseconds> HostClock::time_of(std::uint64_t tick) const {
  const Wide scaled = (Wide{tick} - origin_tick_) * nanoseconds_per_kilosecond;
  const Wide half = scaled < 0 ? -millihertz_ / 2 : millihertz_ / 2;
  return narrowed(origin_time_ + (scaled + half) / millihertz_);
}

}  // namespace tracemill::timeline
