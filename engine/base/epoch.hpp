#pragma once

#include "tracemill/value.hpp"

namespace tracemill {

/// September 2001. A duration, or a clock that counts from boot, would need 31 years to get there.
constexpr Nanoseconds earliest_epoch_time = 1'000'000'000'000'000'000;

}  // namespace tracemill
