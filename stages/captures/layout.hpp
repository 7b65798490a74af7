// The folders that the profilers make, and what a folder's listing alone says about it.
#pragma once

#include <string_view>
#include <vector>

#include "stages/captures/file_name.hpp"
#include "stages/captures/tree.hpp"

namespace tracemill::captures {

constexpr std::string_view framework_folder = "FRAMEWORK";
constexpr std::string_view export_folder = "mindstudio_profiler_output";

bool holds(const Folder* folder, Origin origin);

/// Whether msprof made it. An OUT has folders of the same name that hold only results.
bool is_prof_folder(const Folder& folder);
bool has_current_export(const Folder& prof);
bool has_2023_export(const Folder& prof);
bool has_raw_data(const Folder& prof);

/// The attribute of a raw capture that holds the path of its PROF folder.
constexpr std::string_view prof_folder_attribute = "prof_folder";
/// What a user would type to turn raw data into an export.
std::string export_commands(const std::string& prof_folder);

/// The PROF folders directly in `folder`: the newest of those with an export comes last.
std::vector<const Folder*> prof_folders_in(const Folder& folder);

/// Results are read rather than a database, and torch_npu's even rather than an export. This file
/// among them says that they are tracemill's instead, from a run in place.
constexpr std::string_view own_results_marker = "written_by_tracemill.txt";

bool is_named_by_torch(std::string_view path);
/// Whether a framework named it, as <worker>_<pid>_<timestamp>_ascend_ms or _ascend_pt.
bool is_named_by_framework(std::string_view path);
/// Whether it is one rank's folder, with its PROF folder and the rest inside.
bool is_framework_capture(const Folder& folder);

/// Whether it is a framework's ASCEND_PROFILER_OUTPUT under another name.
bool holds_bare_results(const Folder& folder);

}  // namespace tracemill::captures
