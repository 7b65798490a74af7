#pragma once

#include <cstdint>

namespace tracemill::synth {

using Nanoseconds = std::int64_t;

constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds millisecond = 1000 * microsecond;
constexpr Nanoseconds second = 1000 * millisecond;

// The host's counter runs at 100 MHz, and a device's at 50.
constexpr Nanoseconds tick = 10;
constexpr Nanoseconds device_tick = 20;

// Communication files count in powers of ten, memory tables in powers of two.
constexpr std::int64_t megabyte = 1'000'000;
constexpr std::int64_t kibibyte = 1024;
constexpr std::int64_t mebibyte = 1024 * kibibyte;

constexpr std::int64_t scaled(std::int64_t amount, double factor) {
  return static_cast<std::int64_t>(static_cast<double>(amount) * factor);
}

constexpr double to_milliseconds(Nanoseconds time) {
  return static_cast<double>(time) / millisecond;
}

}  // namespace tracemill::synth
