// Job names and labels, which become folders, links and metric labels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tracemill/discovery.hpp"

namespace tracemill::history {

constexpr std::string_view default_job_name = "default";

// The files of a store, which lie beside its jobs' folders.
constexpr std::string_view database_name = "history.db";
constexpr std::string_view index_name = "index.html";
constexpr std::string_view markdown_suffix = ".md";
constexpr std::string_view metrics_suffix = ".prom";

// A night's own, in its output folder.
constexpr const char* night_markdown_name = "summary.md";
constexpr const char* night_metrics_name = "metrics.prom";

/// Why the name cannot be used, if it cannot.
std::optional<std::string> job_name_fault(std::string_view name);
std::optional<std::string> label_fault(std::string_view label);

/// Whether it begins like 2025-10-09.
bool starts_with_date(std::string_view label);

/// Since the epoch.
std::int64_t now_ns();

/// "2025-10-09T02:00:00Z"
std::string utc_time(std::int64_t epoch_ns);
/// "2025-10-09"
std::string utc_date(std::int64_t epoch_ns);

/// The day of the newest capture, like 2025-10-09, before any analysis: from the time stamp in its
/// folders' names, or else from the start of its data, or else from when it was last written.
std::string capture_date(std::span<const FoundCapture> captures);

}  // namespace tracemill::history
