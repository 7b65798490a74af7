// A folder that holds history.db and, for each job, a folder of nights.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stages/history/database.hpp"
#include "stages/history/regression.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {

/// A row of the table `nights`, without its bulky columns.
struct RecordedNight {
  std::string job;
  std::string label;
  std::int64_t position = 0;
  std::string folder;  // its OUT, relative to the store
  std::string status;
  std::int64_t ranks = 0;
  std::optional<double> step_time_ms;
  std::optional<double> peak_memory_bytes;
  std::string verdict;
  std::optional<double> change_pct;
  std::string summary;  // the verdict in words, a sentence a line

  bool failed() const { return status == status_name(FAILED); }
};

/// Any number of processes may use one store at once. Failures throw.
class Store {
 public:
  /// Creates the store, or brings its schema up to date.
  explicit Store(const std::string& folder, Notify notify = notify_on_console);

  /// Absolute.
  const std::string& folder() const { return folder_; }

  /// Judges the night against those before it and stores it, in one transaction. A label that is
  /// recorded again keeps its place, and a failure never replaces results.
  Regression record(std::string_view job, const Night& night, const std::string& output_folder,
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
  std::int64_t make_place(std::string_view job, const std::string& label);
  std::vector<Night> nights_before(std::string_view job, std::int64_t position,
                                   std::vector<std::string>& notes);
  std::string relative_folder(std::string_view job, const std::string& label,
                              const std::string& output_folder) const;

  std::string folder_;
  Database database_;
};

}  // namespace tracemill::history
