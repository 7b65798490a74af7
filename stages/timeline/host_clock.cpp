#include "stages/timeline/host_clock.hpp"

#include <cmath>

#include <fmt/core.h>

#include "stages/formats/json_document.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::timeline {
namespace {

__extension__ using Wide = __int128;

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

std::int64_t start_value(const JsonDocument& start, const char* key, const std::string& file) {
  const std::optional<std::int64_t> value = integer_in(start.root()[key]);
  if (!value) refuse(file, fmt::format("has no number for {}", key));
  return *value;
}

double megahertz_of(const Context& context) {
  const InputFile& file = required(context, role::host_info, "host/info.json");
  const JsonDocument info = JsonDocument::load(context, file);
  const JsonValue frequency = info.root()["CPU"].at(0)["Frequency"];
  const std::optional<double> megahertz = real_in(frequency);
  if (!megahertz && trim(text_in(frequency).value_or("")).empty()) return default_megahertz;
  if (!megahertz || *megahertz < 1 / max_megahertz || *megahertz > max_megahertz) {
    refuse(file.name, "has a CPU Frequency that is not a number of megahertz");
  }
  return *megahertz;
}

std::optional<Nanoseconds> narrowed(Wide time) {
  const auto narrow = static_cast<Nanoseconds>(time);
  return narrow == time && is_plausible_event(narrow, 0) ? std::optional(narrow) : std::nullopt;
}

}  // namespace

HostClock HostClock::of_capture(const Context& context) {
  HostClock clock;
  clock.millihertz_ = std::llround(default_megahertz * millihertz_per_megahertz);
  const Capture& capture = context.capture();
  if (!info_of(capture).has_prof_folder && capture.files_of(role::host_start_log).empty()) {
    return clock;
  }

  const InputFile& log_file = required(context, role::host_start_log, "host/host_start.log");
  const std::string log = context.open_text(log_file).read_all();
  clock.origin_tick_ = host_value(log, "cntvct", log_file.name);
  Wide origin = host_value(log, "clock_monotonic_raw", log_file.name);

  const InputFile& start_file = required(context, role::start_info, "host/start_info");
  const JsonDocument start = JsonDocument::load(context, start_file);
  origin +=
      start_value(start, "collectionTimeBegin", start_file.name) * nanoseconds_per_microsecond;
  origin -= start_value(start, "clockMonotonicRaw", start_file.name);
  if (!narrowed(origin)) refuse(start_file.name, "gives a starting time that is out of range");
  clock.origin_time_ = *narrowed(origin);

  clock.millihertz_ = std::llround(megahertz_of(context) * millihertz_per_megahertz);
  return clock;
}

// In integers, since a CPU-only capture's ticks count from the epoch, past a double's precision.
std::optional<Nanoseconds> HostClock::time_of(std::uint64_t tick) const {
  const Wide scaled = (Wide{tick} - origin_tick_) * nanoseconds_per_kilosecond;
  const Wide half = scaled < 0 ? -millihertz_ / 2 : millihertz_ / 2;
  return narrowed(origin_time_ + (scaled + half) / millihertz_);
}

}  // namespace tracemill::timeline
