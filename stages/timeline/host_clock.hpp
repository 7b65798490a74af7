#pragma once

#include <cstdint>
#include <optional>

#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// Turns the ticks of the host's counter into the timeline's nanoseconds.
class HostClock {
 public:
  /// Throws InputError if the capture needs a clock file that is missing or damaged: its host
  /// events would otherwise land years away from the device's.
  static HostClock of_capture(const Context& context);

  /// Empty if the tick is absurdly far from the start of the capture.
  std::optional<Nanoseconds> time_of(std::uint64_t tick) const;

 private:
  std::uint64_t origin_tick_ = 0;
  Nanoseconds origin_time_ = 0;
  std::int64_t millihertz_ = 0;
};

}  // namespace tracemill::timeline
