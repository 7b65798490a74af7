#include "stages/history/store.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "stages/history/comparison.hpp"
#include "stages/history/names.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

namespace fs = std::filesystem;

constexpr const char* upsert_night = R"(
  INSERT INTO nights (job, label, position, folder, status, captured_at, ranks, step_time_ms,
                      peak_memory_bytes, verdict, change_pct, summary, regression, profile)
  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, 0), ?10, ?11, ?12, ?13, ?14)
  ON CONFLICT (job, label) DO UPDATE
  SET (folder, status, captured_at, ranks, step_time_ms, peak_memory_bytes, verdict, change_pct,
       summary, regression, profile) = (?4, ?5, ?6, ?7, ?8, nullif(?9, 0), ?10, ?11, ?12, ?13, ?14)
  WHERE ?8 IS NOT NULL OR step_time_ms IS NULL)";

std::string made_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw std::runtime_error(
        fmt::format("{}: cannot make the store's folder: {}", folder, error.message()));
  }
  return fs::canonical(folder);
}

std::string summary_of(const Regression& regression) {
  std::string text = printable(headline(regression));
  for (const std::string& line : details(regression)) text += "\n" + printable(line);
  return text;
}

std::optional<double> real_in(const SQLite::Column& cell) {
  return cell.isNull() ? std::nullopt : std::optional(cell.getDouble());
}

}  // namespace

Store::Store(const std::string& folder, Notify notify)
    : folder_(made_folder(folder)),
      database_(fs::path(folder_) / database_name, std::move(notify)) {}

Regression Store::record(std::string_view job, const Night& night, const std::string& output_folder,
                         double threshold_pct) {
  Regression regression;
  database_.transaction([&] {
    const std::int64_t position = make_place(job, night.label);
    std::vector<std::string> notes;
    regression = judge(nights_before(job, position, notes), night, threshold_pct);
    regression.notes.insert(regression.notes.end(), notes.begin(), notes.end());

    const RunProfile& profile = night.profile;
    std::optional<std::string> captured_at;
    if (profile.has_captured_ns()) captured_at = utc_time(profile.captured_ns());
    std::optional<double> change_pct;
    if (regression.change) change_pct = regression.change->pct();
    database_.execute(
        upsert_night, job, night.label, position, relative_folder(job, night.label, output_folder),
        status_name(profile.outcome()), captured_at, profile.rank_count(), regression.step_time_ms,
        profile.peak_memory_bytes(), to_string(regression.verdict), change_pct,
        summary_of(regression), to_json(regression), Database::Blob{profile.SerializeAsString()});
  });
  return regression;
}

/// Nights are in the order of their first recording, except that a dated one goes before later
/// dates, so that a missed night can be filled in.
std::int64_t Store::make_place(std::string_view job, const std::string& label) {
  const std::vector<RecordedNight> all = nights(job);
  const auto same = std::ranges::find(all, label, &RecordedNight::label);
  if (same != all.end()) return same->position;
  const auto later = std::ranges::find_if(all, [&](const RecordedNight& other) {
    return starts_with_date(label) && starts_with_date(other.label) &&
           natural_less(label, other.label);
  });
  if (later == all.end()) return all.empty() ? 1 : all.back().position + 1;
  database_.execute("UPDATE nights SET position = position + 1 WHERE job = ? AND position >= ?",
                    job, later->position);
  return later->position;
}

std::vector<Night> Store::nights_before(std::string_view job, std::int64_t position,
                                        std::vector<std::string>& notes) {
  std::vector<Night> nights;
  const auto take = [&](SQLite::Statement& row) {
    const std::string label = row.getColumn(0).getString();
    try {
      nights.push_back({label, parse_run_profile(row.getColumn(1).getString(), label)});
    } catch (const std::runtime_error& error) {
      // One bad row must not stop the verdicts of all the nights to come.
      notes.push_back(fmt::format("The history skips {}.", error.what()));
    }
  };
  database_.select(
      "SELECT label, profile FROM nights "
      "WHERE job = ? AND position < ? AND status != 'failed' "
      "ORDER BY position DESC LIMIT ?",
      take, job, position, std::int64_t{nights_remembered});
  std::ranges::reverse(nights);
  return nights;
}

std::string Store::relative_folder(std::string_view job, const std::string& label,
                                   const std::string& output_folder) const {
  const fs::path usual = fs::path(job) / label;
  const fs::path actual = fs::weakly_canonical(fs::absolute(output_folder));
  // A job's folder may be a link to another disk.
  return actual == fs::weakly_canonical(folder_ / usual) ? usual
                                                         : actual.lexically_relative(folder_);
}

Night Store::load(std::string_view job, const std::string& label) {
  std::string bytes;
  database_.select(
      "SELECT profile FROM nights WHERE job = ? AND label = ?",
      [&](SQLite::Statement& row) { bytes = row.getColumn(0).getString(); }, job, label);
  return {label, parse_run_profile(bytes, label)};
}

std::vector<std::string> Store::jobs() {
  std::vector<std::string> jobs;
  database_.select("SELECT DISTINCT job FROM nights ORDER BY job",
                   [&](SQLite::Statement& row) { jobs.push_back(row.getColumn(0).getString()); });
  return jobs;
}

std::vector<RecordedNight> Store::nights(std::string_view job) {
  std::vector<RecordedNight> nights;
  const auto take = [&](SQLite::Statement& row) {
    const auto text = [&](const char* column) { return row.getColumn(column).getString(); };
    nights.push_back({.job = std::string(job),
                      .label = text("label"),
                      .position = row.getColumn("position").getInt64(),
                      .folder = text("folder"),
                      .status = text("status"),
                      .ranks = row.getColumn("ranks").getInt64(),
                      .step_time_ms = real_in(row.getColumn("step_time_ms")),
                      .peak_memory_bytes = real_in(row.getColumn("peak_memory_bytes")),
                      .verdict = text("verdict"),
                      .change_pct = real_in(row.getColumn("change_pct")),
                      .summary = text("summary")});
  };
  database_.select(
      "SELECT label, position, folder, status, ranks, step_time_ms, peak_memory_bytes, "
      "verdict, change_pct, summary FROM nights WHERE job = ? ORDER BY position",
      take, job);
  return nights;
}

}  // namespace tracemill::history
