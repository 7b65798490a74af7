// A capture while discovery works on it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "stages/captures/file_name.hpp"
#include "stages/captures/tree.hpp"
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
           has(Origin::analysed);
  }
  void report(const ProblemKind& kind, Place place, std::string message);
};

inline Problem discovery_problem(const ProblemKind& kind, Place place, std::string message) {
  return {kind.severity, std::string(kind.code), "discovery", std::move(place), std::move(message)};
}

inline void Candidate::report(const ProblemKind& kind, Place place, std::string message) {
  problems.push_back(discovery_problem(kind, std::move(place), std::move(message)));
}

}  // namespace tracemill::captures
