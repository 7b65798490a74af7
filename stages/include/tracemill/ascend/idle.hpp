// Why a device idled.
#pragma once

#include <string_view>

#include "tracemill/record.hpp"

namespace tracemill {

/// The values of IdleStretch::kind, which are those of the account's idle part.
namespace idle_kind {
constexpr std::string_view data = "data";
constexpr std::string_view launch = "launch";
constexpr std::string_view sync = "sync";
constexpr std::string_view pause = "pause";
constexpr std::string_view other = "other";
constexpr std::string_view unexplained = "unexplained";
}  // namespace idle_kind

/// The name, of kind `other`, of idle time during which the next kernel was already queued.
constexpr std::string_view between_queued_kernels = "(between queued kernels)";

/// A stretch of the device's idle time, and the one thing that the host was doing. They come in
/// order, and never overlap.
struct IdleStretch {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Symbol kind;
  Symbol name;

  Nanoseconds end() const { return start + duration; }

  static RecordType describe();
};

}  // namespace tracemill
