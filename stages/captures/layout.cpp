#include "stages/captures/layout.hpp"

#include <algorithm>
#include <set>

#include "tracemill/ascend/capture.hpp"

namespace tracemill::captures {
namespace {

template <class Test>
bool any_device(const Folder& prof, Test test) {
  return std::any_of(prof.folders.begin(), prof.folders.end(), [&](const Folder& folder) {
    return device_number(folder.name) && test(folder);
  });
}

bool has_export(const Folder& prof) {
  return has_current_export(prof) || has_2023_export(prof);
}

/// The ranks that have a profiler_info file here; -1 stands for one without a number.
std::set<int> described_ranks(const Folder& folder) {
  std::set<int> ranks;
  for (const std::string& file : folder.files) {
    const FileName name = parse_input_name(file);
    if (name.role == role::profiler_info) ranks.insert(name.rank.value_or(-1));
  }
  if (ranks.size() > 1) ranks.erase(-1);
  return ranks;
}

}  // namespace

bool holds(const Folder* folder, Origin origin) {
  return folder != nullptr &&
         std::any_of(folder->files.begin(), folder->files.end(), [&](const std::string& file) {
           return parse_input_name(file).origin == origin;
         });
}

bool is_prof_folder(const Folder& folder) {
  if (folder.child(export_folder) != nullptr || has_2023_export(folder)) return true;
  if (!folder.name.starts_with("PROF_")) return false;
  return folder.child("host") != nullptr || folder.child("analyze") != nullptr ||
         std::any_of(folder.files.begin(), folder.files.end(), is_database) ||
         any_device(folder, [](const Folder& device) {
           return device.child("data") != nullptr || holds(&device, Origin::device);
         });
}

bool has_current_export(const Folder& prof) {
  return holds(prof.child(export_folder), Origin::msprof);
}

bool has_2023_export(const Folder& prof) {
  return any_device(prof, [](const Folder& device) {
    return holds(device.child("summary"), Origin::msprof) ||
           holds(device.child("timeline"), Origin::msprof);
  });
}

bool has_raw_data(const Folder& prof) {
  const auto has_data = [](const Folder& folder) { return folder.child("data") != nullptr; };
  const Folder* host = prof.child("host");
  return (host != nullptr && has_data(*host)) || any_device(prof, has_data);
}

std::vector<const Folder*> prof_folders_in(const Folder& folder) {
  std::vector<const Folder*> profs;
  for (const Folder& child : folder.folders) {
    if (child.name.starts_with("PROF_") && is_prof_folder(child)) profs.push_back(&child);
  }
  std::ranges::stable_sort(profs, {}, [](const Folder* prof) {
    return std::pair(has_export(*prof) || holds(prof, Origin::database), timestamp_in(prof->name));
  });
  return profs;
}

bool is_named_by_torch(std::string_view path) {
  return path.ends_with("_ascend_pt");
}

bool is_named_by_framework(std::string_view path) {
  return path.ends_with("_ascend_ms") || is_named_by_torch(path);
}

bool is_framework_capture(const Folder& folder) {
  const bool has_framework = folder.child(framework_folder) != nullptr;
  const bool has_results = folder.child(results_folder) != nullptr;
  const std::vector<const Folder*> profs = prof_folders_in(folder);
  if (is_named_by_framework(folder.name)) return has_framework || has_results || !profs.empty();

  // Before 2.5, the ranks of a host shared one folder, each with a PROF folder of its own.
  const std::size_t ranks = described_ranks(folder).size();
  if (ranks > 1 || (!profs.empty() && has_2023_export(*profs.back()))) return false;
  if (ranks == 1) return has_framework || !profs.empty();
  return profs.size() == 1 && (has_framework || (has_results && !has_export(*profs.back())));
}

bool holds_bare_results(const Folder& folder) {
  bool found = false;
  for (const std::string& file : folder.files) {
    const std::string_view input = parse_input_name(file).role;
    if (input == role::op_summary || input == role::timeline) return false;
    const std::string_view result = parse_result_name(file).role;
    found |= result == role::timeline || result == role::kernel_details ||
             result == role::step_trace_time;
  }
  return found;
}

}  // namespace tracemill::captures
