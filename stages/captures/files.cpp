#include <cerrno>
#include <set>
#include <system_error>

#include <fmt/core.h>
#include <sys/stat.h>

#include "stages/captures/candidate.hpp"
#include "stages/captures/layout.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind file_unreadable{"file_unreadable", Severity::damage};
constexpr ProblemKind export_ignored{"export_ignored", Severity::note};

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

std::string name_in(const Candidate& candidate, const std::string& path) {
  return path.substr(std::min(path.size(), candidate.folder->path.size() + 1));
}

FileName parse_name(std::string_view name, std::initializer_list<Origin> origins) {
  const auto allows = [&](Origin origin) {
    return std::find(origins.begin(), origins.end(), origin) != origins.end();
  };
  if (origins.size() == 0) return {};
  FileName parsed = parse_input_name(name);
  if (allows(parsed.origin)) return parsed;
  return allows(Origin::analysed) ? parse_result_name(name) : FileName();
}

void add_file(Candidate& candidate, const std::string& path, FileName name) {
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (exists && S_ISREG(status.st_mode)) {
    const InputFile input{
        .name = name_in(candidate, path),
        .path = path,
        .size = static_cast<std::uint64_t>(status.st_size),
        .modified_ns = status.st_mtim.tv_sec * nanoseconds_per_second + status.st_mtim.tv_nsec};
    candidate.files.push_back({input, std::move(name)});
  } else if (!name.role.empty()) {
    const std::string cause =
        exists ? "it is not a regular file" : std::generic_category().message(errno);
    candidate.report(file_unreadable, {name_in(candidate, path)}, "cannot be read: " + cause);
  }
}

void add_device_folder(Candidate& candidate, const Folder& folder, int device) {
  const std::size_t first = candidate.files.size();
  add_files(candidate, folder, {Origin::device});
  for (const Folder& child : folder.folders) {
    if (child.name == results_folder) continue;
    if ((child.name == "summary" || child.name == "timeline") && candidate.info.layout_2023) {
      add_tree(candidate, child, {Origin::msprof});
    } else if (child.name == "analyze") {
      add_tree(candidate, child, {Origin::msprof_analysis, Origin::database});
    } else {
      add_tree(candidate, child);
    }
  }
  for (std::size_t index = first; index < candidate.files.size(); ++index) {
    candidate.files[index].device = device;
  }
}

}  // namespace

void add_files(Candidate& candidate, const Folder& folder, std::initializer_list<Origin> origins) {
  if (!folder.error.empty()) {
    candidate.report(folder_unreadable, {name_in(candidate, folder.path)},
                     fmt::format("cannot be listed: {}; its files are left out", folder.error));
  }
  for (const auto* names : {&folder.files, &folder.dead_links}) {
    for (const std::string& name : *names) {
      if (folder.is_output && (name == "summary.json" || name == "report.html")) continue;
      add_file(candidate, folder.path + '/' + name, parse_name(name, origins));
    }
  }
}

void add_tree(Candidate& candidate, const Folder& folder, std::initializer_list<Origin> origins) {
  add_files(candidate, folder, origins);
  for (const Folder& child : folder.folders) add_tree(candidate, child);
}

void add_prof_folder(Candidate& candidate) {
  const Folder& prof = *candidate.prof;
  const bool is_current = has_current_export(prof);
  candidate.info.has_prof_folder = true;
  candidate.info.layout_2023 = !is_current && has_2023_export(prof);
  if (is_current && has_2023_export(prof)) {
    candidate.report(export_ignored, {name_in(candidate, prof.path)},
                     fmt::format("holds two exports; used {} and ignored the older one in the "
                                 "device's summary and timeline folders",
                                 export_folder));
  }
  const bool is_capture = &prof == candidate.folder;
  if (!is_capture) add_files(candidate, prof, {Origin::database});
  for (const Folder& child : prof.folders) {
    if (child.name == export_folder) {
      add_tree(candidate, child, {Origin::msprof, Origin::msprof_analysis, Origin::database});
    } else if (child.name == "analyze") {
      add_tree(candidate, child, {Origin::msprof_analysis, Origin::database});
    } else if (child.name == "host") {
      add_tree(candidate, child, {Origin::host});
    } else if (const auto device = device_number(child.name)) {
      add_device_folder(candidate, child, *device);
    } else if (child.name == framework_folder) {
      add_tree(candidate, child, {Origin::framework});
    } else if (child.name != results_folder && !prof.is_output) {
      add_tree(candidate, child);
    }
  }
}

void prefer_plain_files(Candidate& candidate) {
  // A listing is in natural order, which puts a name before its longer forms.
  std::set<std::string_view> seen;
  for (CandidateFile& file : candidate.files) {
    if (!seen.insert(uncompressed_name(file.input.name)).second) file.ignore();
  }
}

}  // namespace tracemill::captures
