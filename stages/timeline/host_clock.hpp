#pragma once

#include <cstdint>
#include <optional>

#include "tracemill/ascend/intervals.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// Turns the ticks of the host's counter into the timeline's nanoseconds.
class HostClock {
 public:
  HostClock() = default;

  /// Throws InputError if the capture needs a clock file that is missing or damaged: its host
  /// events would otherwise land years away from the device's.
  static HostClock of_capture(const Context& context);
  /// Likewise. torch_npu may record nanoseconds for ticks, and has a rough clock of its own for a
  /// capture without device data.
  static HostClock of_torch_capture(const Context& context);

  /// Empty if the tick is absurdly far from the start of the capture.
  std::optional<Nanoseconds> time_of(std::uint64_t tick) const;
  /// The times of an event at `offset` in `file`. Empty, and reported, if they cannot be right.
  std::optional<Interval> span_of(std::uint64_t start_tick, std::uint64_t end_tick,
                                  const Context& context, const InputFile& file,
                                  std::uint64_t offset) const;

 private:
  HostClock(std::uint64_t origin_tick, Nanoseconds origin_time, double megahertz);
  static HostClock of_counter(const Context& context);

  std::uint64_t origin_tick_ = 0;
  Nanoseconds origin_time_ = 0;
  std::int64_t millihertz_ = 0;
};

}  // namespace tracemill::timeline
