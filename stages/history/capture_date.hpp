#pragma once

#include <span>
#include <string>

#include "tracemill/discovery.hpp"

namespace tracemill::history {

/// The day of the newest capture, like 2025-10-09, before any analysis: from the time stamp in its
/// folders' names, or else from the start of its data, or else from when it was last written.
std::string capture_date(std::span<const FoundCapture> captures);

}  // namespace tracemill::history
