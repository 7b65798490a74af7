// Makes folders of captures, and shows what discovery finds in them as text.
#pragma once

#include <string>
#include <vector>

#include "stages/captures/source.hpp"
#include "tests/support/check.hpp"
#include "tests/support/folder.hpp"
#include "tracemill/ascend/capture.hpp"

namespace tracemill::test {

/// The inputs lie under in/, and OUT is out/ unless a test says otherwise.
class Inputs : public Folder {
 public:
  /// Each file holds an empty JSON object.
  void add(const std::string& folder, const std::vector<std::string>& names) const {
    const std::string prefix = "in/" + folder + '/';
    for (const std::string& name : names) write(prefix + name, "{}");
  }

  /// The smallest MindSpore capture with an export.
  void add_rank(const std::string& folder, int rank) const {
    add(folder, {"profiler_info_" + std::to_string(rank) + ".json",
                 "PROF_1/mindstudio_profiler_output/op_summary.csv"});
  }

  Discovery discover(std::vector<std::string> inputs = {"in"},
                     const std::string& output = "out") const {
    for (std::string& input : inputs) input = path(input);
    return AscendCaptures().discover(inputs, path(output));
  }

  FoundCapture only_capture() const {
    const Discovery discovery = discover();
    REQUIRE(discovery.captures.size() == 1);
    return discovery.captures.front();
  }
};

/// A line for each capture: "RANK KIND NAME".
inline std::string captures_of(const Discovery& discovery) {
  std::string text;
  for (const auto& [capture, state, problems, job] : discovery.captures) {
    text += std::to_string(capture.rank) + ' ' + std::string(capture.attribute("kind")) + ' ' +
            capture.name + '\n';
  }
  return text;
}

/// The names of the files of one role, in reading order and without their folders.
inline std::string names_of(const Capture& capture, std::string_view role) {
  std::string text;
  for (const InputFile* file : capture.files_of(role)) {
    text += (text.empty() ? "" : " ") + file->name.substr(file->name.rfind('/') + 1);
  }
  return text;
}

inline std::string lines_of(const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) {
    text += problem.severity == Severity::damage ? "damage " : "note ";
    text += problem.to_string() + '\n';
  }
  return text;
}

}  // namespace tracemill::test
