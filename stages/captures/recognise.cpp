#include <algorithm>
#include <initializer_list>
#include <iterator>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"
#include "stages/captures/layout.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind output_skipped{"output_skipped", Severity::note};
constexpr ProblemKind archive_skipped{"archive_skipped", Severity::note};
constexpr ProblemKind link_dead{"link_dead", Severity::note};
constexpr ProblemKind prof_folder_ignored{"prof_folder_ignored", Severity::note};

template <class T>
void append(std::vector<T>& to, std::vector<T> more) {
  to.insert(to.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void append(Recognised& to, Recognised more) {
  append(to.candidates, std::move(more.candidates));
  append(to.problems, std::move(more.problems));
}

bool is_job_results(const Folder& parent, const Folder& child) {
  return child.name == "cluster_analysis_output" || (parent.is_output && child.name == "profiler");
}

bool holds_main_database(const Folder& folder) {
  return std::ranges::any_of(folder.files, [](const std::string& file) {
    return parse_input_name(file).role == role::database;
  });
}

bool holds_text(const Folder& results) {
  return !std::ranges::all_of(results.files, [](const std::string& file) {
    return is_database(file) || !database::companion_ending(file).empty();
  });
}

bool holds_any(const Folder& results, std::initializer_list<std::string_view> roles) {
  return std::ranges::any_of(results.files, [&](const std::string& file) {
    return std::ranges::count(roles, parse_result_name(file).role) > 0;
  });
}

/// Results count only where they cannot be made again, as they can after a run in place.
bool takes_results(const Candidate& candidate, const Folder& results) {
  if (!holds_text(results)) return false;
  const bool are_ours =
      std::count(results.files.begin(), results.files.end(), own_results_marker) > 0;
  const bool has_database = candidate.has(Origin::database) || holds(&results, Origin::database);
  // A framework leaves a few tables beside its database, and a viewer its own files.
  const bool is_text_export = holds_any(
      results, {role::timeline, role::kernel_details, role::step_trace_time, role::communication});
  if (has_database && (are_ours || !is_text_export)) return false;
  if (is_named_by_torch(candidate.folder->name) && !are_ours) return true;
  if (candidate.has(Origin::msprof)) return false;
  if (has_database) return true;
  if (candidate.prof != nullptr && has_raw_data(*candidate.prof)) {
    return !are_ours || !obstacle_to_decoding(candidate).empty();
  }
  if (!candidate.has_data()) return true;
  return holds_any(results, {role::kernel_details, role::step_trace_time, role::op_statistic});
}

/// The other files there may be those of an earlier run in place, which are no input.
void add_databases(Candidate& candidate, const Folder& results) {
  Folder databases{.name = results.name, .path = results.path, .error = results.error};
  std::ranges::copy_if(results.files, std::back_inserter(databases.files),
                       [](const std::string& file) {
                         const std::size_t ending = database::companion_ending(file).size();
                         std::string_view name = uncompressed_name(file);
                         name.remove_suffix(ending);
                         return parse_input_name(name).origin == Origin::database;
                       });
  add_files(candidate, databases, {Origin::database});
}

void add_results(Candidate& candidate) {
  const Folder* results = candidate.folder->child(results_folder);
  if (results == nullptr) return;
  if (!takes_results(candidate, *results)) {
    if (!candidate.has(Origin::msprof)) add_databases(candidate, *results);
    return;
  }
  for (CandidateFile& file : candidate.files) {
    const Origin origin = file.name.origin;
    const bool still_read = origin == Origin::metadata || origin == Origin::device ||
                            file.name.role == role::host_info ||
                            file.name.role.starts_with("minddata_");
    if (!still_read) file.ignore();
  }
  candidate.info = {.kind = CaptureKind::analysed};
  add_tree(candidate, *results, {Origin::analysed});
}

/// Once all its files are listed.
std::vector<Candidate> complete(Candidate candidate) {
  prefer_plain_files(candidate);
  claim_databases(candidate);
  claim_raw_data(candidate);
  std::vector<Candidate> parts = split_by_device(std::move(candidate));
  for (Candidate& part : parts) read_metadata(part);
  separate_device_ranks(parts);
  return parts;
}

Recognised search(const Folder& folder);

/// A nested OUT repeats captures that lie elsewhere, unless it was written in place.
Recognised search_nested(const Folder& folder) {
  Recognised found = search(folder);
  const bool only_results =
      std::all_of(found.candidates.begin(), found.candidates.end(), [](const Candidate& candidate) {
        return candidate.info.kind == CaptureKind::analysed || !candidate.has_data();
      });
  const bool is_a_jobs_results =
      found.candidates.empty() &&
      folder.path.ends_with(fmt::format("/{}/{}", jobs_folder_name, folder.name));
  if (!folder.is_output || !only_results || is_a_jobs_results) return found;
  return {.problems = {discovery_problem(
              output_skipped, {folder.path},
              "skipped, as it holds an earlier run's results; to read them, give it as INPUT")}};
}

Recognised search_prof_folder(const Folder& folder) {
  Candidate candidate{.folder = &folder, .prof = &folder, .info = {.kind = CaptureKind::msprof}};
  add_files(candidate, folder, {Origin::metadata, Origin::framework, Origin::database});
  add_prof_folder(candidate);
  add_results(candidate);
  return {complete(std::move(candidate))};
}

Recognised search_framework_capture(const Folder& folder) {
  Recognised found;
  Candidate candidate{.folder = &folder, .info = {.kind = CaptureKind::mindspore}};
  const std::vector<const Folder*> profs = prof_folders_in(folder);
  if (profs.empty()) {
    add_files(candidate, folder,
              {Origin::metadata, Origin::framework, Origin::msprof, Origin::msprof_analysis,
               Origin::database});
  } else {
    add_files(candidate, folder, {Origin::metadata, Origin::framework});
    candidate.prof = profs.back();
    add_prof_folder(candidate);
  }
  for (const Folder& child : folder.folders) {
    const bool holds_results = child.name == results_folder || is_job_results(folder, child) ||
                               (candidate.prof != nullptr && device_number(child.name));
    if (&child == candidate.prof || holds_results) continue;
    if (child.name == framework_folder) {
      add_tree(candidate, child, {Origin::framework});
    } else if (std::find(profs.begin(), profs.end(), &child) != profs.end()) {
      candidate.report(prof_folder_ignored, {child.name},
                       fmt::format("ignored: a capture has one PROF folder, and {} is the newest "
                                   "that can be used",
                                   candidate.prof->name));
    } else if (Recognised inner = search_nested(child); !inner.candidates.empty()) {
      append(found, std::move(inner));
    } else if (!child.is_output) {
      add_tree(candidate, child);
    }
  }
  add_results(candidate);
  append(found.candidates, complete(std::move(candidate)));
  return found;
}

/// The captures made of the files directly in `folder`, once those below it have taken theirs.
std::vector<Candidate> own_captures(const Folder& folder, std::vector<Candidate>& below) {
  Candidate loose{.folder = &folder};
  if (below.empty() && holds_bare_results(folder)) {
    loose.info.kind = CaptureKind::analysed;
    add_files(loose, folder, {Origin::metadata, Origin::analysed});
    return complete(std::move(loose));
  }
  const Folder* framework = folder.child(framework_folder);
  const bool shares_framework = framework != nullptr && !prof_folders_in(folder).empty();
  const bool is_empty_capture = below.empty() && is_named_by_framework(folder.name);
  // Elsewhere, analysis.db may be anybody's.
  const bool has_database = holds_main_database(folder) ||
                            (folder.name == results_folder && holds(&folder, Origin::database));
  const bool has_results = folder.child(results_folder) != nullptr;
  if (!is_empty_capture && !has_database && !has_results && !shares_framework &&
      !holds(&folder, Origin::metadata) && !holds(&folder, Origin::framework) &&
      !holds(&folder, Origin::msprof) && !holds(&folder, Origin::msprof_analysis)) {
    return {};
  }
  add_files(loose, folder,
            {Origin::metadata, Origin::framework, Origin::msprof, Origin::msprof_analysis,
             Origin::database, Origin::host, Origin::device});
  if (shares_framework) add_tree(loose, *framework, {Origin::framework});
  prefer_plain_files(loose);
  hand_out_by_rank(loose, below);
  add_results(loose);
  if (!loose.has_data() && !is_empty_capture && !(has_results && below.empty())) {
    return {};
  }
  std::vector<Candidate> captures;
  for (Candidate& part : split_by_rank(std::move(loose))) {
    append(captures, complete(std::move(part)));
  }
  return captures;
}

/// Away from captures an archive is likelier a data set's, so there its name must suggest one.
void report_archives(const Folder& folder, bool any_name, std::vector<Problem>& problems) {
  std::optional<Problem> problem;
  for (const std::string& file : folder.files) {
    const std::string_view stem = archive_stem(file);
    if (stem.empty() || folder.child(stem) != nullptr) continue;
    if (!any_name && !is_named_by_framework(stem) && !stem.starts_with("PROF_")) continue;
    if (problem) {
      ++problem->count;
    } else {
      problem = discovery_problem(archive_skipped, {folder.path + '/' + file},
                                  "is an archive, which is not read; if it holds captures, unpack "
                                  "it and run again");
    }
  }
  if (problem) problems.push_back(std::move(*problem));
}

Recognised search_plain_folder(const Folder& folder) {
  Recognised found;
  const bool shares_framework = !prof_folders_in(folder).empty();
  for (const Folder& child : folder.folders) {
    if (child.name == results_folder || (shares_framework && child.name == framework_folder)) {
      continue;
    }
    append(found, search_nested(child));
  }
  std::vector<Candidate> own = own_captures(folder, found.candidates);
  for (const Candidate& part : own) {
    // Its results from a run in place are not another capture.
    const Folder* results = folder.child(part.subfolder);
    std::erase_if(found.candidates, [&](const Candidate& other) {
      return other.folder == results && other.info.kind == CaptureKind::analysed;
    });
  }
  if (own.empty()) {
    for (const std::string& link : folder.dead_links) {
      found.problems.push_back(
          discovery_problem(link_dead, {folder.path + '/' + link}, "is a link to nothing"));
    }
  }
  append(found.candidates, std::move(own));
  report_archives(folder, !found.candidates.empty(), found.problems);
  return found;
}

Recognised search(const Folder& folder) {
  if (!folder.error.empty()) {
    return {
        .problems = {discovery_problem(
            folder_unreadable, {folder.path},
            fmt::format("cannot be listed: {}; any captures in it are left out", folder.error))}};
  }
  if (is_prof_folder(folder)) return search_prof_folder(folder);
  if (is_framework_capture(folder)) return search_framework_capture(folder);
  return search_plain_folder(folder);
}

}  // namespace

Recognised recognise(const Folder& input) {
  Recognised found = search(input);
  if (found.candidates.empty() && found.problems.empty())
    report_archives(input, true, found.problems);
  return found;
}

}  // namespace tracemill::captures
