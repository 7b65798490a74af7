#include "stages/history/store.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "stages/history/comparison.hpp"
#include "stages/history/names.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

namespace fs = std::filesystem;

/// A standing regression is found again each night, from its own nights and those before it.
constexpr std::int64_t nights_remembered = 1000;

std::string made_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw std::runtime_error(
        fmt::format("{}: cannot make the store's folder: {}", folder, error.message()));
  }
  return fs::canonical(folder);
}

std::optional<double> real_in(const SQLite::Column& cell) {
  return cell.isNull() ? std::nullopt : std::optional(cell.getDouble());
}

Night night_in(SQLite::Statement& row) {
  const std::string label = row.getColumn("label").getString();
  Night night{.label = label,
              .profile = parse_run_profile(row.getColumn("profile").getString(), label),
              .step_time_ms = real_in(row.getColumn("step_time_ms")),
              .accepted = row.getColumn("accepted").getInt() != 0};
  for (const Verdict verdict : all_verdicts) {
    if (to_string(verdict) == row.getColumn("verdict").getString()) night.verdict = verdict;
  }
  return night;
}

}  // namespace

std::string RecordedNight::output() const {
  const fs::path above = fs::path(folder).parent_path();
  const bool is_nested =
      above.filename() == jobs_folder_name && above.parent_path().filename() == label;
  return is_nested ? above.parent_path().string() : folder;
}

const RecordedNight& current_night(std::span<const RecordedNight> nights) {
  std::int64_t last_failure = 0;
  for (auto night = nights.rbegin(); night != nights.rend(); ++night) {
    if (night->step_time_ms) return night->arrival >= last_failure ? *night : nights.back();
    last_failure = std::max(last_failure, night->arrival);
  }
  return nights.back();
}

Store::Store(const std::string& folder, Notify notify)
    : folder_(made_folder(folder)),
      database_(fs::path(folder_) / database_name, std::move(notify)) {}

Judgement Store::record(std::string_view job, Night night, const std::string& output_folder,
                        double threshold_pct) {
  Judgement judgement;
  database_.transaction([&] {
    RecordedNight place = make_place(job, night.label);
    // What was accepted is those captures, and not whatever later takes their label.
    night.accepted |=
        place.accepted && same_captures(load(job, night.label).profile, night.profile);
    std::vector<std::string> notes;
    judgement = judge(nights_before(place, notes), std::move(night), threshold_pct);
    judgement.regression.notes.insert(judgement.regression.notes.end(), notes.begin(), notes.end());
    if (place.step_time_ms && !judgement.regression.step_time_ms) return;
    place.folder = relative_folder(output_folder);
    write(place, judgement);
  });
  return judgement;
}

/// Nights are in the order of their first recording, except that a dated one goes before later
/// dates, so that a missed night can be filled in.
RecordedNight Store::make_place(std::string_view job, const std::string& label) {
  const std::vector<RecordedNight> all = nights(job);
  RecordedNight place{.job = std::string(job), .label = label, .position = 1};
  const auto later = std::ranges::find_if(all, [&](const RecordedNight& other) {
    return starts_with_date(label) && starts_with_date(other.label) &&
           natural_less(label, other.label);
  });
  if (const auto same = std::ranges::find(all, label, &RecordedNight::label); same != all.end()) {
    place = *same;
  } else if (later != all.end()) {
    place.position = later->position;
    database_.execute("UPDATE nights SET position = position + 1 WHERE job = ? AND position >= ?",
                      job, place.position);
  } else if (!all.empty()) {
    place.position = all.back().position + 1;
  }
  if (!place.step_time_ms) {
    database_.select("SELECT coalesce(max(arrival), 0) + 1 FROM nights",
                     [&](SQLite::Statement& row) { place.arrival = row.getColumn(0).getInt64(); });
  }
  return place;
}

std::vector<Night> Store::nights_before(const RecordedNight& place,
                                        std::vector<std::string>& notes) {
  std::vector<Night> nights;
  const auto take = [&](SQLite::Statement& row) {
    try {
      Night night = night_in(row);
      if (!night.profile.steps().empty()) nights.push_back(std::move(night));
    } catch (const std::runtime_error& error) {
      // One bad row must not stop the verdicts of all the nights to come.
      notes.push_back(fmt::format("The history skips {}.", error.what()));
    }
  };
  database_.select(
      "SELECT * FROM nights WHERE job = ? AND position < ? AND step_time_ms > 0 "
      "ORDER BY position DESC LIMIT ?",
      take, place.job, place.position, nights_remembered);
  std::ranges::reverse(nights);
  return nights;
}

void Store::write(const RecordedNight& place, const Judgement& judgement) {
  const auto& [night, regression] = judgement;
  const RunProfile& profile = night.profile;
  std::optional<std::int64_t> captured_ns;
  std::optional<std::string> captured_at;
  if (profile.has_captured_ns()) {
    captured_ns = profile.captured_ns();
    captured_at = utc_time(profile.captured_ns());
  }
  std::optional<double> change_pct;
  if (regression.was_judged()) change_pct = regression.change->pct();
  database_.execute(
      "REPLACE INTO nights (job, label, position, arrival, folder, status, captured_at, "
      "captured_ns, ranks, step_time_ms, peak_memory_bytes, verdict, change_pct, accepted, "
      "summary, "
      "assessment, remark, regression, profile) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?)",
      place.job, place.label, place.position, place.arrival, place.folder,
      status_name(profile.outcome()), captured_at, captured_ns, profile.rank_count(),
      regression.step_time_ms, profile.peak_memory_bytes(), to_string(regression.verdict),
      change_pct, night.accepted ? 1 : 0, sentences_of(regression), printable(profile.assessment()),
      remark(judgement), to_json(regression), Database::Blob{profile.SerializeAsString()});
}

std::string Store::relative_folder(const std::string& output_folder) const {
  // A job's folder may be a link to another disk, so only the way to the store is resolved.
  fs::path output;
  for (const fs::path& part : fs::absolute(output_folder)) {
    if (!part.empty() && part != ".") output /= part;
  }
  std::error_code absent;
  for (fs::path above = output; above.has_relative_path(); above = above.parent_path()) {
    if (fs::equivalent(above, folder_, absent)) return output.lexically_relative(above);
  }
  return fs::weakly_canonical(output).lexically_relative(folder_);
}

Night Store::load(std::string_view job, const std::string& label) {
  std::optional<Night> night;
  database_.select(
      "SELECT * FROM nights WHERE job = ? AND label = ?",
      [&](SQLite::Statement& row) { night = night_in(row); }, job, label);
  if (!night)
    throw std::runtime_error(fmt::format("{} has no night {} of {}", folder_, label, job));
  return std::move(*night);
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
    const auto integer = [&](const char* column) { return row.getColumn(column).getInt64(); };
    const auto real = [&](const char* column) { return real_in(row.getColumn(column)); };
    nights.push_back(
        {.job = std::string(job),
         .label = text("label"),
         .position = integer("position"),
         .arrival = integer("arrival"),
         .folder = text("folder"),
         .status = text("status"),
         .captured_ns = real("captured_ns") ? std::optional(integer("captured_ns")) : std::nullopt,
         .ranks = integer("ranks"),
         .step_time_ms = real("step_time_ms"),
         .peak_memory_bytes = real("peak_memory_bytes"),
         .verdict = text("verdict"),
         .change_pct = real("change_pct"),
         .standing_pct = real("standing_pct"),
         .threshold_pct = real("threshold_pct").value_or(default_threshold_pct),
         .accepted = integer("accepted") != 0,
         .is_repeat = !text("repeats").empty(),
         .summary = text("summary"),
         .assessment = text("assessment"),
         .remark = text("remark")});
  };
  database_.select(
      "SELECT *, json_extract(json, '$.standing.change_pct') AS standing_pct, "
      "json_extract(json, '$.threshold_pct') AS threshold_pct, "
      "json_extract(json, '$.repeats') AS repeats "
      "FROM (SELECT label, position, arrival, folder, status, captured_ns, ranks, step_time_ms, "
      "peak_memory_bytes, verdict, change_pct, accepted, summary, assessment, remark, "
      "iif(json_valid(regression), regression, '{}') AS json FROM nights WHERE job = ?) "
      "ORDER BY position",
      take, job);
  return nights;
}

}  // namespace tracemill::history
