// What the small files of a raw capture say: its clocks, its chip and what was recorded.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tracemill/capture.hpp"
#include "tracemill/value.hpp"

namespace tracemill::raw {

using Tick = std::uint64_t;

/// Turns the host's or a device's ticks into times since the epoch, exactly.
struct Clock {
  Nanoseconds begin = 0;  // when profiling did
  Nanoseconds origin = 0;
  std::int64_t origin_tick = 0;
  std::int64_t millihertz = 1;

  /// Empty if no event could have happened then.
  std::optional<Nanoseconds> time_of(Tick tick) const;
};

/// The cube cores or the vector cores.
struct Cores {
  std::uint32_t count = 0;
  std::vector<std::uint32_t> events;  // what each of a record's counters counts
};

struct Settings {
  Clock host_clock;
  Clock device_clock;
  std::uint32_t process = 0;
  bool is_level0 = false;
  /// Whether the counters are of the one group that is decoded.
  bool counts_pipes = false;
  double core_megahertz = 0;
  Cores cube;
  Cores vector;
};

/// Throws InputError, with the reason, unless the files are whole and describe a capture of a kind
/// that is decoded.
Settings read_settings(std::span<const InputFile> files, int device);

/// Why only msprof can read the PROF folder that has these files and devices; empty if it is
/// decoded.
std::string obstacle_to_decoding(std::span<const InputFile> files, std::span<const int> devices);

/// When profiling began and ended, by the host's clock.
struct ProfiledTime {
  Nanoseconds begin = 0;
  std::optional<Nanoseconds> end;  // a process that is killed records none
};
std::optional<ProfiledTime> read_profiled_time(std::span<const InputFile> files);

}  // namespace tracemill::raw
