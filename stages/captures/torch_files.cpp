#include "stages/captures/torch_files.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"
#include "stages/captures/layout.hpp"
#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

bool is_torch_file(const CandidateFile& file) {
  return file.name.role.starts_with("torch_");
}

bool lies_in(const CandidateFile& file, std::string_view folder) {
  return contains('/' + file.input.name, fmt::format("/{}/", folder));
}

}  // namespace

bool is_unanalysed_torch(const Candidate& candidate) {
  if (candidate.info.kind == CaptureKind::analysed || candidate.has(role::op_range) ||
      candidate.has(role::op_range_v25)) {
    return false;
  }
  if (std::ranges::any_of(candidate.files, is_torch_file)) return true;
  const bool is_analysed_into_database =
      has_torch_database(candidate) ||
      (candidate.has(role::analysis_database) && !candidate.has(role::database));
  return is_named_by_torch(candidate.folder->name) && !is_analysed_into_database;
}

void adopt_torch_files(Candidate& candidate) {
  const bool has_export = candidate.has(Origin::msprof);
  for (CandidateFile& file : candidate.files) {
    if (!file.name.role.empty()) continue;
    const std::string name(base_name(file.input.name));
    if (has_export && lies_in(file, export_folder)) {
      file.name = parse_torch_table_name(name);
    } else if (lies_in(file, framework_folder) && name.starts_with("torch.") &&
               parse_input_name(name).role.empty()) {
      candidate.report(torch_file_undecoded, {file.input.name},
                       fmt::format("is not decoded; {}", torch_analyse_advice));
    }
  }
  prefer_plain_files(candidate);
}

}  // namespace tracemill::captures
