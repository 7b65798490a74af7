#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"
#include "stages/captures/layout.hpp"
#include "stages/captures/torch_files.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind older_export{"older_export", Severity::note};
constexpr ProblemKind slice_missing{"slice_missing", Severity::damage};
constexpr ProblemKind host_events_missing{"host_events_missing", Severity::damage};
constexpr ProblemKind allocations_missing{"allocations_missing", Severity::damage};
constexpr ProblemKind export_missing{"export_missing", Severity::note};
constexpr ProblemKind capture_raw{"capture_raw", Severity::damage};
constexpr ProblemKind capture_empty{"capture_empty", Severity::damage};

using Files = std::vector<CandidateFile*>;

/// The files of one export are stamped as each is written, so timestamps cannot group them.
/// Instead, going by time, a new export begins where a slice comes round again.
Files::iterator start_of_newest_export(Files& files) {
  std::stable_sort(files.begin(), files.end(), [](const CandidateFile* a, const CandidateFile* b) {
    return std::tie(a->name.timestamp, a->name.slice) < std::tie(b->name.timestamp, b->name.slice);
  });
  auto start = files.begin();
  std::set<std::optional<int>> slices;
  for (auto file = files.begin(); file != files.end(); ++file) {
    const std::optional<int> slice = (*file)->name.slice;
    if (!slice || slices.contains(slice) || slices.contains(std::nullopt)) {
      start = file;
      slices.clear();
    }
    slices.insert(slice);
  }
  return start;
}

void check_slices(Candidate& candidate, std::span<CandidateFile* const> files) {
  std::set<int> present;
  for (const CandidateFile* file : files) {
    if (file->name.slice) present.insert(*file->name.slice);
  }
  std::vector<int> missing;
  for (int slice = 0; !present.empty() && slice < *present.rbegin(); ++slice) {
    if (!present.contains(slice)) missing.push_back(slice);
  }
  if (missing.empty()) return;
  const auto after_gap = std::find_if(files.begin(), files.end(), [&](const CandidateFile* file) {
    return file->name.slice > missing.front();
  });
  const bool one = missing.size() == 1;
  candidate.report(
      slice_missing, {(*after_gap)->input.name},
      fmt::format("{} {} of this export {} missing; kept the other {}", one ? "slice" : "slices",
                  as_ranges(missing), one ? "is" : "are", counted(present.size(), "slice")));
}

void leave_to_msprof(Candidate& candidate) {
  candidate.info.kind = CaptureKind::raw;
  candidate.state = FoundCapture::State::needs_preparing;
  candidate.report(capture_raw, {},
                   fmt::format("holds only raw data, which only CANN's msprof can read, since {}. "
                               "To export text, run: {}",
                               candidate.raw_obstacle, export_commands(candidate.prof->path)));
}

void check_torch_database(Candidate& candidate) {
  if (!candidate.profiled_host || candidate.survey.contents.has_python) return;
  const auto main = std::ranges::find(candidate.files, role::database,
                                      [](const CandidateFile& file) { return file.name.role; });
  candidate.report(host_events_missing, {main->input.name},
                   "table PYTORCH_API is absent or empty although CPU activity was profiled; the "
                   "results have no host events");
}

void check_promised_files(Candidate& candidate) {
  if (has_torch_database(candidate)) return check_torch_database(candidate);
  // Users keep this small file alone on purpose, as they do an analysed capture's tables.
  if (candidate.has(role::analysis_database) && !candidate.has(role::database)) return;
  const bool is_torch = is_unanalysed_torch(candidate);
  const std::string_view framework = is_torch ? "torch" : "mindspore";
  if (candidate.profiled_host && !candidate.has(role::op_range) &&
      !candidate.has(role::op_range_v25) && !candidate.has(role::torch_op_range)) {
    const std::string name = candidate.info.mindspore_older_than(2, 6)
                                 ? fmt::format("op_range_{}", candidate.rank.value_or(0))
                                 : fmt::format("{}.op_range", framework);
    candidate.report(host_events_missing, {fmt::format("{}/{}", framework_folder, name)},
                     "is missing although CPU activity was profiled; the results have no host "
                     "events, launches or step markers");
  }
  if (candidate.profiled_memory && !candidate.has(role::memory_usage) &&
      !candidate.has(role::torch_memory_usage)) {
    candidate.report(allocations_missing,
                     {fmt::format("{}/{}.memory_usage", framework_folder, framework)},
                     "is missing although profile_memory was on; there is no operator_memory.csv");
  }
  if (candidate.profiled_device && !candidate.has(Origin::msprof) &&
      !candidate.has(role::database) && !candidate.has(role::raw_data)) {
    candidate.report(export_missing, {},
                     "has no msprof export although NPU activity was profiled; the results cover "
                     "only the host");
  }
}

}  // namespace

void choose_exports(Candidate& candidate) {
  std::map<std::pair<std::string_view, std::vector<int>>, Files> series;
  for (CandidateFile& file : candidate.files) {
    if (file.name.origin == Origin::msprof) {
      series[{file.name.role, file.name.numbers}].push_back(&file);
    }
  }
  for (auto& [key, files] : series) {
    const auto newest = start_of_newest_export(files);
    check_slices(candidate, {newest, files.end()});
    for (CandidateFile* older : std::span(files.begin(), newest)) {
      candidate.report(
          older_export, {older->input.name},
          fmt::format("ignored, as {} is from a newer export", base_name((*newest)->input.name)));
      older->ignore();
    }
  }
}

void check_contents(Candidate& candidate) {
  if (candidate.info.kind == CaptureKind::analysed) return;
  if (candidate.has(role::raw_data)) {
    if (candidate.info.kind == CaptureKind::mindspore) check_promised_files(candidate);
    candidate.info.kind = CaptureKind::raw;
    return;
  }
  const bool is_exported = candidate.has(Origin::msprof) || candidate.has(role::database);
  if (!is_exported && candidate.prof != nullptr && has_raw_data(*candidate.prof)) {
    return leave_to_msprof(candidate);
  }
  if (!candidate.has_data()) {
    candidate.state = FoundCapture::State::unusable;
    candidate.report(capture_empty, {},
                     "holds no profiling data: no export, raw data, framework files or results");
  } else if (candidate.info.kind == CaptureKind::mindspore) {
    check_promised_files(candidate);
  }
}

}  // namespace tracemill::captures
