// A digest as built-in stages see it: in its stored form.
#pragma once

#include <cstdint>
#include <string_view>

#include "proto/digest.pb.h"
#include "tracemill/ascend/digest.hpp"

namespace tracemill {

/// The newest Digest.format, which is the one that is written. Older ones stay readable.
constexpr std::uint32_t digest_format = 1;

/// Compute + exposed communication + idle.
inline Nanoseconds step_time(const digest::Step& step) {
  return step.compute_ns() + step.exposed_communication_ns() + step.idle_ns();
}

/// Throws if the bytes are not a consistent digest of a known format.
DigestRecord parse_digest(std::string_view bytes);

}  // namespace tracemill
