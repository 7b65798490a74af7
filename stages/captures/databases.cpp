// Which of a capture's databases are read, and what they say of it.

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"
#include "stages/captures/layout.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind database_unreadable{"database_unreadable", Severity::damage};
constexpr ProblemKind database_cut_short{"database_cut_short", Severity::damage};
constexpr ProblemKind database_metadata_damaged{"metadata_damaged", Severity::damage};
constexpr ProblemKind database_ignored{"database_ignored", Severity::note};
constexpr ProblemKind devices_ignored{"database_devices_ignored", Severity::note};

/// A framework's database holds all that msprof's does, and lies nearer the top.
auto preference_of(const CandidateFile& file) {
  const bool is_msprofs = base_name(file.input.name).starts_with("msprof");
  return std::tuple(!is_msprofs, -std::ranges::count(file.input.name, '/'), file.name.timestamp);
}

/// Leaves the role to one file, and gives one to what an unfinished writer left beside it.
CandidateFile* choose_database(Candidate& candidate, std::string_view database_role) {
  CandidateFile* chosen = nullptr;
  for (CandidateFile& file : candidate.files) {
    if (file.name.role != database_role) continue;
    if (chosen == nullptr || preference_of(file) >= preference_of(*chosen)) chosen = &file;
  }
  if (chosen == nullptr) return nullptr;
  const std::string stem(uncompressed_name(chosen->input.name));
  for (CandidateFile& file : candidate.files) {
    const std::string_view name = uncompressed_name(file.input.name);
    if ((name == stem + "-wal" || name == stem + "-journal") && file.input.size > 0) {
      file.name = {.role = role::database_log};
    }
    if (file.name.role != database_role || &file == chosen) continue;
    // msprof's beside the framework's is the usual thing.
    if (std::get<1>(preference_of(file)) == std::get<1>(preference_of(*chosen))) {
      candidate.report(database_ignored, {file.input.name},
                       fmt::format("ignored, as a capture has one such database; used {}",
                                   base_name(chosen->input.name)));
    }
    file.ignore();
  }
  return chosen;
}

void survey_main(Candidate& candidate, database::Connection& main) {
  candidate.survey.add_main(main);
  if (candidate.has(role::profiler_metadata)) return;
  try {
    const std::optional<JsonDocument> declared = database::declared_metadata(main);
    if (declared) take_profiler_metadata(candidate.info, declared->root());
  } catch (const InputError& error) {
    candidate.report(database_metadata_damaged, error.place(),
                     fmt::format("{}; went on without what it says", error.what()));
  }
}

void survey_database(Candidate& candidate, std::string_view database_role) {
  CandidateFile* const file = choose_database(candidate, database_role);
  if (file == nullptr) return;
  std::vector<const InputFile*> logs;
  for (const CandidateFile& other : candidate.files) {
    if (other.name.role == role::database_log) logs.push_back(&other.input);
  }
  try {
    database::Preview preview(file->input, logs);
    database::Connection& connection = preview.connection();
    if (connection.missing_bytes() > 0) {
      candidate.report(database_cut_short, {file->input.name},
                       fmt::format("lacks its last {}; read what it has of each table",
                                   readable_bytes(connection.missing_bytes())));
    }
    if (database_role == role::database) return survey_main(candidate, connection);
    candidate.survey.add_analysis(connection);
  } catch (const InputError& error) {
    candidate.report(database_unreadable, {file->input.name}, error.what());
    file->ignore();
  }
}

/// torch_npu records every device that the process touched, however briefly.
void settle_devices(Candidate& candidate) {
  constexpr double least_share = 0.01;
  const database::Survey& survey = candidate.survey;
  if (survey.work.empty()) return;
  const auto [busiest, most] =
      *std::ranges::max_element(survey.work, {}, [](const auto& entry) { return entry.second; });
  const bool has_tasks = candidate.has(role::database);
  std::vector<int> ignored;
  for (const auto& [device, work] : survey.work) {
    const bool counts = device == busiest ||
                        (has_tasks && (!survey.contents.has_python || work >= least_share * most));
    (counts ? candidate.database_devices : ignored).push_back(static_cast<int>(device));
  }
  if (ignored.empty()) return;
  candidate.report(devices_ignored, {},
                   fmt::format("left out the database's rows of device {}, as device {} did {}",
                               as_ranges(ignored), busiest,
                               has_tasks ? "over a hundred times as much" : "more"));
}

}  // namespace

void claim_databases(Candidate& candidate) {
  const bool text_wins = candidate.has(Origin::msprof) || candidate.has(Origin::analysed);
  for (CandidateFile& file : candidate.files) {
    if (text_wins && file.name.origin == Origin::database) file.ignore();
  }
  if (!candidate.has(Origin::database)) return;
  survey_database(candidate, role::database);
  // Raw data holds far more than an analysis of the communication does.
  const bool is_raw = candidate.prof != nullptr && has_raw_data(*candidate.prof);
  const bool analysis_is_spare =
      candidate.has(Origin::msprof_analysis) || (is_raw && !candidate.has(role::database));
  const bool is_torchs = has_torch_database(candidate);
  for (CandidateFile& file : candidate.files) {
    if (analysis_is_spare && file.name.role == role::analysis_database) file.ignore();
    if (is_torchs && file.name.origin == Origin::framework) file.ignore();
  }
  survey_database(candidate, role::analysis_database);
  candidate.survey.contents.has_analysis |= candidate.has(role::communication);
  settle_devices(candidate);
}

bool has_torch_database(const Candidate& candidate) {
  return std::ranges::any_of(candidate.files, [&](const CandidateFile& file) {
    return file.name.role == role::database &&
           (candidate.survey.contents.has_python ||
            base_name(file.input.name).starts_with("ascend_pytorch"));
  });
}

std::optional<int> rank_in_database(const Candidate& candidate) {
  std::optional<int> named;
  for (const CandidateFile& file : candidate.files) {
    if (file.name.role == role::database) named = file.name.rank;
  }
  const auto& ranks = candidate.survey.ranks;
  auto mapped = ranks.find(candidate.device.value_or(-1));
  const bool is_alone = candidate.database_devices.size() < 2;
  if (mapped == ranks.end() && is_alone && ranks.size() == 1) mapped = ranks.begin();
  if ((named && is_alone) || mapped == ranks.end() || mapped->second > max_rank) return named;
  return static_cast<int>(mapped->second);
}

}  // namespace tracemill::captures
