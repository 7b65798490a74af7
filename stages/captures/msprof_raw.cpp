// Whether tracemill can decode a capture's raw data itself.
#include <string>
#include <vector>

#include "stages/captures/candidate.hpp"
#include "stages/captures/layout.hpp"
#include "stages/raw/file_names.hpp"
#include "stages/raw/settings.hpp"

namespace tracemill::captures {
namespace {

bool is_below(const InputFile& file, const Folder& prof) {
  return file.path.starts_with(prof.path + '/');
}

}  // namespace

std::string obstacle_to_decoding(const Candidate& candidate) {
  std::vector<InputFile> files;
  for (const CandidateFile& file : candidate.files) {
    if (is_below(file.input, *candidate.prof)) files.push_back(file.input);
  }
  std::vector<int> devices;
  for (const Folder& child : candidate.prof->folders) {
    if (const std::optional<int> device = device_number(child.name)) devices.push_back(*device);
  }
  return raw::obstacle_to_decoding(files, devices);
}

void claim_raw_data(Candidate& candidate) {
  if (candidate.prof == nullptr || !has_raw_data(*candidate.prof)) return;
  if (candidate.has(Origin::msprof) || candidate.has(role::database)) return;
  if (candidate.info.kind == CaptureKind::analysed) return;
  candidate.raw_obstacle = obstacle_to_decoding(candidate);
  if (!candidate.raw_obstacle.empty()) return;
  candidate.state = FoundCapture::State::may_be_prepared;
  for (CandidateFile& file : candidate.files) {
    if (is_below(file.input, *candidate.prof) && raw::is_data_file(file.input.name)) {
      file.name.role = role::raw_data;
    }
    // Left by an export that is gone; its operators would be listed twice.
    if (file.name.origin == Origin::msprof_analysis) file.ignore();
  }
}

}  // namespace tracemill::captures
