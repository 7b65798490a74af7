// A capture's databases, and what discovery learnt from them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "tracemill/context.hpp"

namespace tracemill::role {

constexpr const char* database = "database";  // the main one: the framework's, or else msprof's
constexpr const char* analysis_database = "analysis_database";
/// The -wal or -journal file of either, unless it is empty.
constexpr const char* database_log = "database_log";

}  // namespace tracemill::role

namespace tracemill::database {

struct Sources;

/// Damage to a table that says nothing of when the device was busy, or when the steps were.
constexpr ProblemKind side_table_damaged{"database_side_table_damaged", Severity::damage};

/// Whether it is damage to a database that may have cost kernels, operators or steps.
bool costs_timing(const Problem& problem);

struct Contents {
  /// All that ran tasks, or else all that have step times.
  std::vector<std::int64_t> devices;
  /// The first and last start of a sample of its tasks, and of all its steps' numbers; or empty.
  std::vector<std::int64_t> period;
  std::vector<std::int64_t> steps;
  bool communicates = false;
  bool has_python = false;       // torch_npu's host events
  bool has_markers = false;      // STEP_TIME has rows
  bool has_analysis = false;     // the operators' times and traffic are stored ready
  bool has_pool_totals = false;  // MEMORY_RECORD, which holds the graph engine's too
};

Contents contents_of(const Capture& capture);
/// Adds to the capture's attributes.
void set_contents(Capture& capture, const Contents& contents);

// For Declaration::only_if.

bool has_main(const Capture& capture);
bool has_analysis_file(const Capture& capture);
/// Whether the main database, rather than the framework's files, has the host's side of the steps.
bool has_whole_timeline(const Capture& capture);
/// Whether that timeline has no framework calls, so that CANN's calls count as the launches.
bool launches_from_cann(const Capture& capture);
bool has_pool_totals(const Capture& capture);

/// "-wal", "-journal" or "-shm" if the name is that of a database with such an ending; else empty.
std::string_view companion_ending(std::string_view name);

/// `database` and those of `files` that accompany it.
Sources sources_of(const InputFile& database, const std::vector<const InputFile*>& files,
                   const std::function<const Source&(const InputFile&)>& open);
/// Those of the stage's capture, which must have a file of that role.
Sources sources_of(const Context& context, std::string_view file_role);

}  // namespace tracemill::database
