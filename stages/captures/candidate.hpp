// A capture while discovery works on it, and the steps of that work.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stages/captures/file_name.hpp"
#include "stages/captures/tree.hpp"
#include "stages/database/survey.hpp"
#include "stages/raw/file_names.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill::captures {

struct CandidateFile {
  InputFile input;  // its role stays empty until the end; `name.role` counts
  FileName name;
  /// The one device that it is about, if its folder or its name says so.
  std::optional<int> device;

  void ignore() { name = {}; }
};

struct Candidate {
  const Folder* folder = nullptr;
  /// Where below the folder its results go, if the folder holds several captures.
  std::string subfolder;
  /// The PROF_* folder that is read; may be `folder` or null.
  const Folder* prof = nullptr;
  std::vector<CandidateFile> files;

  CaptureInfo info;
  std::optional<int> rank;
  std::optional<int> device;
  std::string host;
  bool profiled_host = false;
  bool profiled_device = false;
  bool profiled_memory = false;
  /// Why its raw data is left to msprof.
  std::string raw_obstacle;
  /// What its databases say, and those of their devices that count.
  database::Survey survey;
  std::vector<int> database_devices;

  FoundCapture::State state = FoundCapture::State::ready;
  std::vector<Problem> problems;

  bool has(std::string_view role) const {
    return std::any_of(files.begin(), files.end(),
                       [&](const CandidateFile& file) { return file.name.role == role; });
  }
  bool has(Origin origin) const {
    return std::any_of(files.begin(), files.end(),
                       [&](const CandidateFile& file) { return file.name.origin == origin; });
  }
  /// Whether there is anything to read besides metadata.
  bool has_data() const {
    return has(Origin::msprof) || has(Origin::msprof_analysis) || has(Origin::framework) ||
           has(Origin::analysed) || has(Origin::database) || has(role::raw_data);
  }
  void report(const ProblemKind& kind, Place place, std::string message);
};

inline Problem discovery_problem(const ProblemKind& kind, Place place, std::string message) {
  return {kind.severity, std::string(kind.code), "discovery", std::move(place), std::move(message)};
}

inline void Candidate::report(const ProblemKind& kind, Place place, std::string message) {
  problems.push_back(discovery_problem(kind, std::move(place), std::move(message)));
}

// Listing its files, and giving each the role that its name and its place allow: files.cpp.

constexpr ProblemKind folder_unreadable{"folder_unreadable", Severity::damage};

/// Adds the files directly in `folder`. Only those of the given origins get a role.
void add_files(Candidate& candidate, const Folder& folder, std::initializer_list<Origin> origins);

/// Like add_files, and adds the files in the folders below, without roles.
void add_tree(Candidate& candidate, const Folder& folder,
              std::initializer_list<Origin> origins = {});

/// Adds what is below `candidate.prof`, and the files directly in it unless it is the capture.
void add_prof_folder(Candidate& candidate);

/// Of a file that is there both plain and compressed, leaves the role to the plain one.
void prefer_plain_files(Candidate& candidate);

// Databases: databases.cpp.

/// Leaves a role to one database of each kind, unless there is text to read, and surveys them.
void claim_databases(Candidate& candidate);

/// Whether its main database is torch_npu's, which holds what that made of its host files.
bool has_torch_database(const Candidate& candidate);

std::optional<int> rank_in_database(const Candidate& candidate);

// Raw data: msprof_raw.cpp.

/// Why only msprof can read the raw data in `candidate.prof`; empty if tracemill can.
std::string obstacle_to_decoding(const Candidate& candidate);

/// Where there is nothing better to read, gives the data files their role or sets `raw_obstacle`.
void claim_raw_data(Candidate& candidate);

// The small files in which it says whose it is and how it was recorded: metadata.cpp.

/// Marks a profiler_info file that tracemill made up, so that a rerun does not take it for input.
constexpr std::string_view written_by_key = "written_by";
constexpr std::string_view written_by_value = "tracemill";

/// Fills in the rank, device, host and settings, as far as the files give them.
void read_metadata(Candidate& candidate);

/// Reads only the profiler_info and profiler_metadata files, from index `first` on.
void read_settings(Candidate& candidate, std::size_t first);

/// Takes the job's sizes from the contents of profiler_metadata.json.
void take_profiler_metadata(CaptureInfo& info, JsonValue root);

/// The start of a CSV file; empty if it cannot be read.
std::string table_head(const InputFile& table);
/// A column's cells in the first rows of such a text.
std::vector<std::string> cells_of(std::string_view head, std::string_view name,
                                  std::string_view alias = {});

/// The device that the framework's process used.
std::optional<int> framework_device(const Candidate& candidate);

// Folders that hold more than one rank's files: split.cpp.

/// A candidate for each device, with the files that are that device's or are shared.
std::vector<Candidate> split_by_device(Candidate whole);

/// The devices of one process all declare its rank. It stays with the first.
void separate_device_ranks(std::span<Candidate> devices);

/// A candidate for each rank that the names of loose files mention.
std::vector<Candidate> split_by_rank(Candidate loose);

/// Moves the files that lie beside PROF folders to the captures of the ranks in their names.
void hand_out_by_rank(Candidate& loose, std::span<Candidate> below);

// Captures that torch_npu left unanalysed: torch_files.cpp.

bool is_unanalysed_torch(const Candidate& candidate);

/// Gives roles to the tables that only it needs, and names the host files that are not decoded.
void adopt_torch_files(Candidate& candidate);

// What it has twice, and what it lacks: checks.cpp.

/// Leaves a role only to the newest export of each table or timeline, and reports missing slices.
void choose_exports(Candidate& candidate);

/// Decides whether the capture can be read, and reports files that its settings promise in vain.
void check_contents(Candidate& candidate);

// All of the above, for every folder: recognise.cpp.

struct Recognised {
  std::vector<Candidate> candidates;
  std::vector<Problem> problems;  // of no one capture
};

/// The captures in and below an input, with their files and whatever their metadata says.
Recognised recognise(const Folder& input);

}  // namespace tracemill::captures
