#pragma once

#include <span>
#include <string>

#include "engine/run/capture_source.hpp"

namespace tracemill::history {

/// The day of the newest capture, like 2025-10-09, found without reading any file: from the time
/// stamp in its folder's or its files' names, or else from when they were last written.
std::string capture_date(std::span<const FoundCapture> captures);

}  // namespace tracemill::history
