#include "stages/raw/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "stages/captures/file_name.hpp"
#include "stages/formats/json_document.hpp"
#include "stages/raw/file_names.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::raw {
namespace {

__extension__ using Wide = __int128;

constexpr std::int64_t atlas_a2 = 5;
constexpr std::int64_t oldest_driver = 467473;
constexpr std::size_t largest_small_file = 2 << 20;
constexpr Wide nanoseconds_per_kilosecond = 1'000'000'000'000;
/// A host without a counter reports no frequency, and stamps its records in nanoseconds since boot.
constexpr std::int64_t gigahertz = 1'000'000'000'000;

Wide nanoseconds_in(Wide ticks, std::int64_t millihertz) {
  const Wide scaled = ticks * nanoseconds_per_kilosecond;
  return (scaled < 0 ? scaled - millihertz + 1 : scaled) / millihertz;
}

std::optional<Nanoseconds> plausible(Wide time) {
  const auto narrow = static_cast<Nanoseconds>(time);
  return narrow == time && is_plausible_event(narrow, 0) ? std::optional(narrow) : std::nullopt;
}

class SmallFile {
 public:
  SmallFile(std::span<const InputFile> files, const std::string& name) : name_(name) {
    const auto file = std::ranges::find_if(files, [&](const InputFile& one) {
      const std::string_view plain = captures::uncompressed_name(one.name);
      return plain == name || plain.ends_with('/' + name);
    });
    if (file == files.end()) refuse("is missing");
    name_ = file->name;
    std::optional<std::string> text = read_whole_text(*file, largest_small_file);
    if (!text) refuse("is far larger than such a file can be");
    text_ = std::move(*text);
  }

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError({name_}, cause); }

  JsonValue operator[](const char* key) {
    if (!document_) document_.emplace(text_, name_);
    return document_->root()[key];
  }

  std::int64_t integer(const char* key) {
    const std::optional<std::int64_t> number = integer_in((*this)[key]);
    if (!number) refuse(fmt::format("has no number for {}", key));
    return *number;
  }

  /// From a line "key: value".
  std::int64_t logged(std::string_view key) const {
    for (const std::string_view line : split(without_byte_order_mark(text_), '\n')) {
      const std::size_t colon = line.find(':');
      if (colon == std::string_view::npos || trim(line.substr(0, colon)) != key) continue;
      const bool ends_file = line.data() + line.size() == text_.data() + text_.size();
      if (ends_file) refuse(fmt::format("is cut short in {}", key));
      if (const auto number = parse_integer(trim(line.substr(colon + 1)))) return *number;
    }
    refuse(fmt::format("has no number for {}", key));
  }

  std::int64_t millihertz(JsonValue megahertz, std::string_view key) const {
    constexpr double limit = 1e6;
    const double number = real_in(megahertz).value_or(0);
    if (number < 1 / limit || number > limit) refuse(fmt::format("has no usable {}", key));
    return std::llround(number * 1e9);
  }

 private:
  std::string name_;
  std::string text_;
  std::optional<JsonDocument> document_;
};

void check_chip(SmallFile& info) {
  if (const std::int64_t chip = info.integer("platform_version"); chip != atlas_a2) {
    info.refuse(fmt::format("has platform_version {}, which is not an Atlas A2 or A3", chip));
  }
  if (text_in(info["version"]) != "1.0") info.refuse("is not of version 1.0");
  if (const std::int64_t driver = info.integer("drvVersion"); driver < oldest_driver) {
    info.refuse(fmt::format("has drvVersion {}, older than {}", driver, oldest_driver));
  }
}

/// A clock that lacks only its counter: `origin` is when the host's log was written.
Clock synchronised(SmallFile& start, const SmallFile& log, std::int64_t host_millihertz,
                   bool counts_from_boot) {
  const Wide begin = Wide{start.integer("collectionTimeBegin")} * 1000;
  Wide origin = begin - start.integer("clockMonotonicRaw");
  if (!counts_from_boot) {
    origin += log.logged("clock_monotonic_raw");
    origin += nanoseconds_in(log.logged("cntvct_diff"), host_millihertz);
  }
  const std::optional<Nanoseconds> begin_time = plausible(begin);
  const std::optional<Nanoseconds> origin_time = plausible(origin);
  if (!begin_time || !origin_time) start.refuse("gives a starting time that is out of range");
  return {.begin = *begin_time, .origin = *origin_time};
}

Clock read_host_clock(std::span<const InputFile> files) {
  SmallFile info(files, "host/info.json");
  SmallFile start(files, "host/start_info");
  const SmallFile log(files, "host/host_start.log");
  JsonValue frequency = info["CPU"].at(0)["Frequency"];
  const bool is_stated = real_in(frequency) || !trim(text_in(frequency).value_or("")).empty();
  const std::int64_t millihertz = is_stated ? info.millihertz(frequency, "Frequency") : gigahertz;
  Clock clock = synchronised(start, log, millihertz, millihertz == gigahertz);
  clock.millihertz = millihertz;
  if (millihertz != gigahertz) clock.origin_tick = log.logged("cntvct");
  return clock;
}

Cores read_cores(JsonValue count, JsonValue events) {
  Cores cores{.count = static_cast<std::uint32_t>(integer_in(count).value_or(0))};
  for (std::string_view event : split(text_in(events).value_or(""), ',')) {
    event = trim(event);
    if (event.starts_with("0x")) event.remove_prefix(2);
    std::from_chars(event.data(), event.data() + event.size(), cores.events.emplace_back(), 16);
  }
  return cores;
}

}  // namespace

std::optional<Nanoseconds> Clock::time_of(Tick tick) const {
  return plausible(origin + nanoseconds_in(Wide{tick} - origin_tick, millihertz));
}

Settings read_settings(std::span<const InputFile> files, int device) {
  const auto numbered = [&](std::string_view name) {
    return SmallFile(files, fmt::format("device_{0}/{1}.{0}", device, name));
  };
  SmallFile info = numbered("info.json");
  check_chip(info);
  SmallFile sample(files, fmt::format("device_{}/sample.json", device));
  if (text_in(sample["dynamic"]) == "on") sample.refuse("shows dynamic profiling");

  Settings settings{.host_clock = read_host_clock(files)};
  JsonValue chip = info["DeviceInfo"].at(0);
  SmallFile start = numbered("start_info");
  Clock& clock = settings.device_clock;
  clock = synchronised(start, numbered("host_start.log"), settings.host_clock.millihertz, false);
  clock.origin_tick = numbered("dev_start.log").logged("cntvct");
  clock.millihertz = info.millihertz(chip["hwts_frequency"], "hwts_frequency");

  settings.process = static_cast<std::uint32_t>(integer_in(info["pid"]).value_or(0));
  for (const char* key : {"profLevel", "prof_level"}) {
    const std::optional<std::string_view> level = text_in(sample[key]);
    settings.is_level0 |= level == "l0" || level == "level0";
  }
  settings.counts_pipes = text_in(sample["ai_core_profiling_mode"]) == "task-based" &&
                          text_in(sample["ai_core_metrics"]) == "PipeUtilizationExct" &&
                          text_in(sample["aiv_metrics"]) == "PipeUtilization";
  settings.core_megahertz = real_in(chip["aic_frequency"]).value_or(0);
  settings.cube = read_cores(chip["ai_core_num"], sample["ai_core_profiling_events"]);
  settings.vector = read_cores(chip["aiv_num"], sample["aiv_profiling_events"]);
  return settings;
}

std::string obstacle_to_decoding(std::span<const InputFile> files, std::span<const int> devices) {
  bool has_data = false;
  for (const InputFile& file : files) {
    if (!is_data_file(file.name)) continue;
    has_data = true;
    const std::string_view obstacle = obstacle_in(file.name);
    if (!obstacle.empty()) return fmt::format("{} {}", file.name, obstacle);
  }
  if (devices.empty()) return "no device's folder names the chip";
  try {
    for (const int device : devices) read_settings(files, device);
  } catch (const InputError& error) {
    return fmt::format("{} {}", error.place().file, error.what());
  }
  return has_data ? "" : "its data folders are empty";
}

std::optional<ProfiledTime> read_profiled_time(std::span<const InputFile> files) {
  const auto read = [files](const char* name, const char* key) -> std::optional<Nanoseconds> {
    try {
      const std::optional<Nanoseconds> time =
          plausible(Wide{SmallFile(files, name).integer(key)} * 1000);
      return time > earliest_epoch_time ? time : std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;
    }
  };
  const std::optional<Nanoseconds> begin = read("host/start_info", "collectionTimeBegin");
  if (!begin) return std::nullopt;
  const std::optional<Nanoseconds> end = read("host/end_info", "collectionTimeEnd");
  return ProfiledTime{*begin, end >= begin ? end : std::nullopt};
}

}  // namespace tracemill::raw
