// A folder that holds history.db and, for each job, a folder of nights.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stages/history/comparison.hpp"
#include "stages/history/database.hpp"

namespace tracemill::history {

/// A row of the table `nights`, without its bulky columns.
struct RecordedNight {
  std::string job;
  std::string label;
  std::int64_t position = 0;
  std::int64_t arrival = 0;  // rises with the time at which it got its results, or last failed to
  std::string folder;        // of its results, relative to the store
  std::string status;
  std::optional<std::int64_t> captured_ns;
  std::int64_t ranks = 0;
  std::optional<double> step_time_ms;  // unset without results
  std::optional<double> peak_memory_bytes;
  std::string verdict;
  std::optional<double> change_pct;
  std::optional<double> standing_pct;
  double threshold_pct = 0;
  bool accepted = false;
  bool is_repeat = false;
  std::string summary;  // the verdict in words, a sentence a line
  std::string assessment;
  std::string remark;

  /// `folder`, or the OUT around it if the night is that of one job among several.
  std::string output() const;
  bool failed() const { return status == status_name(FAILED); }
};

/// The night that shows the job's state: the last, unless it has no results and the ones that it
/// was waiting for have arrived since. `nights` is oldest first, and not empty.
const RecordedNight& current_night(std::span<const RecordedNight> nights);

/// Any number of processes may use one store at once. Failures throw.
class Store {
 public:
  /// Creates the store, or brings its schema up to date.
  explicit Store(const std::string& folder, Notify notify = notify_on_console);

  /// Absolute.
  const std::string& folder() const { return folder_; }

  /// Judges the night against those before it and stores it, in one transaction. A label that is
  /// recorded again keeps its place, and a run without results never replaces one with them.
  Judgement record(std::string_view job, Night night, const std::string& output_folder,
                   double threshold_pct);

  /// Throws if there is no such night, or if its profile is damaged.
  Night load(std::string_view job, const std::string& label);

  /// By name.
  std::vector<std::string> jobs();
  /// Oldest first.
  std::vector<RecordedNight> nights(std::string_view job);

  /// Keeps other processes from changing the store during `work`.
  void locked(const std::function<void()>& work) { database_.transaction(work); }

 private:
  RecordedNight make_place(std::string_view job, const std::string& label);
  std::vector<Night> nights_before(const RecordedNight& place, std::vector<std::string>& notes);
  void write(const RecordedNight& place, const Judgement& judgement);
  std::string relative_folder(const std::string& output_folder) const;

  std::string folder_;
  Database database_;
};

}  // namespace tracemill::history
