#include "stages/history/store.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "stages/history/comparison.hpp"
#include "stages/history/names.hpp"
#include "stages/history/schema.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view upsert_night = R"(
  INSERT INTO nights (job, label, position, folder, status, captured_at, ranks, step_time_ms,
                      peak_memory_bytes, verdict, change_pct, summary, regression, profile)
  VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, 0), ?10, ?11, ?12, ?13, ?14)
  ON CONFLICT (job, label) DO UPDATE
  SET (folder, status, captured_at, ranks, step_time_ms, peak_memory_bytes, verdict, change_pct,
       summary, regression, profile) = (?4, ?5, ?6, ?7, ?8, nullif(?9, 0), ?10, ?11, ?12, ?13, ?14)
  WHERE ?5 != 'failed')";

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

}  // namespace

Store::Store(const std::string& folder)
    : folder_(made_folder(folder)), database_(fs::path(folder_) / database_name) {
  migrate(database_, store_migrations());
}

Regression Store::record(std::string_view job, const Night& night, const std::string& output_folder,
                         double threshold_pct) {
  Transaction transaction(database_);
  const std::int64_t position = make_place(job, night.label);
  std::vector<std::string> notes;
  Regression regression = judge(nights_before(job, position, notes), night, threshold_pct);
  regression.notes.insert(regression.notes.end(), notes.begin(), notes.end());

  const RunProfile& profile = night.profile;
  std::optional<std::string> captured_at;
  if (profile.has_captured_ns()) captured_at = utc_time(profile.captured_ns());
  std::optional<double> change_pct;
  if (regression.change) change_pct = regression.change->pct();
  Statement(database_, upsert_night, job, night.label, position,
            relative_folder(job, night.label, output_folder), status_name(profile.outcome()),
            captured_at, std::int64_t{profile.rank_count()}, regression.step_time_ms,
            profile.peak_memory_bytes(), to_string(regression.verdict), change_pct,
            summary_of(regression), to_json(regression), Blob{profile.SerializeAsString()})
      .next();
  transaction.commit();
  return regression;
}

/// Nights are in the order of their first recording, except that a dated one goes before later
/// dates, so that a missed night can be filled in.
std::int64_t Store::make_place(std::string_view job, const std::string& label) {
  std::int64_t end = 1;
  std::optional<std::int64_t> first_later;
  Statement rows(database_, "SELECT label, position FROM nights WHERE job = ? ORDER BY position",
                 job);
  while (rows.next()) {
    const std::string other = rows.bytes(0);
    if (other == label) return rows.integer(1);
    if (!first_later && starts_with_date(label) && starts_with_date(other) &&
        natural_less(label, other)) {
      first_later = rows.integer(1);
    }
    end = rows.integer(1) + 1;
  }
  const std::int64_t position = first_later.value_or(end);
  Statement(database_, "UPDATE nights SET position = position + 1 WHERE job = ? AND position >= ?",
            job, position)
      .next();
  return position;
}

std::vector<Night> Store::nights_before(std::string_view job, std::int64_t position,
                                        std::vector<std::string>& notes) {
  Statement rows(database_,
                 "SELECT label, profile FROM nights "
                 "WHERE job = ? AND position < ? AND status != 'failed' "
                 "ORDER BY position DESC LIMIT ?",
                 job, position, std::int64_t{nights_remembered});
  std::vector<Night> nights;
  while (rows.next()) {
    const std::string label = rows.bytes(0);
    try {
      nights.push_back({label, parse_run_profile(rows.bytes(1), label)});
    } catch (const std::runtime_error& error) {
      // One bad row must not stop the verdicts of all the nights to come.
      notes.push_back(fmt::format("The history skips {}.", error.what()));
    }
  }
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

std::vector<std::string> Store::jobs() {
  Statement rows(database_, "SELECT DISTINCT job FROM nights ORDER BY job");
  std::vector<std::string> jobs;
  while (rows.next()) jobs.push_back(rows.bytes(0));
  return jobs;
}

std::vector<RecordedNight> Store::nights(std::string_view job) {
  Statement rows(database_,
                 "SELECT label, folder, status, ranks, step_time_ms, peak_memory_bytes, verdict, "
                 "change_pct, summary FROM nights WHERE job = ? ORDER BY position",
                 job);
  std::vector<RecordedNight> nights;
  while (rows.next()) {
    nights.push_back({.job = std::string(job),
                      .label = rows.bytes(0),
                      .folder = rows.bytes(1),
                      .status = rows.bytes(2),
                      .ranks = rows.integer(3),
                      .step_time_ms = rows.real(4),
                      .peak_memory_bytes = rows.real(5),
                      .verdict = rows.bytes(6),
                      .change_pct = rows.real(7),
                      .summary = rows.bytes(8)});
  }
  return nights;
}

}  // namespace tracemill::history
