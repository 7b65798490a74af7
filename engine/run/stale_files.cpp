#include "engine/flow/pass.hpp"
#include "engine/run/outcomes.hpp"

namespace tracemill::engine {
namespace {

/// What a stage wrote while it still applied may be impossible to make again, so it stays. But a
/// superseded capture must leave nothing in the name of its rank.
bool has_run(const StageType& type, const Capture& capture) {
  return applies(type, &capture) || capture.superseded;
}

/// In place, earlier results become the input once the export has been deleted.
bool is_input_of(const Capture& capture, const std::string& path) {
  return std::ranges::any_of(capture.files, [&](const InputFile& input) {
    return !input.role.empty() && is_same_file(input.path, path);
  });
}

bool is_of_a_former_job(const WrittenFile& file, std::span<const JobInfo> jobs) {
  const auto lies_in = [&](const std::string& folder) {
    return file.path.starts_with(folder + '/');
  };
  // INPUT may have a folder named jobs, too.
  if (!lies_in(jobs_folder_name) || file.capture == "." || lies_in(file.capture)) return false;
  return std::ranges::none_of(jobs, lies_in, &JobInfo::folder);
}

}  // namespace

void remove_stale_files(OutputFolder& out, std::span<const Node> nodes,
                        std::span<const CaptureRun> captures, std::span<const JobInfo> jobs) {
  const bool later_phases_ran = !jobs.empty();
  std::map<std::string, const StageType*> stages;
  for (const Node& node : nodes) {
    if (node.phase == 0 || (node.phase > 0 && later_phases_ran)) stages[node.name] = node.type;
    // No later run can use what a revisit stored, and it may be as large as a trace.
    if (node.phase >= 2) out.retire_state_files_of(node.name);
  }
  std::map<std::string, const Capture*> finished;
  for (const CaptureRun& run : captures) {
    if (run.results) finished[run.found->capture.name] = &run.found->capture;
  }

  out.remove_stale([&](const WrittenFile& file) {
    if (later_phases_ran && is_of_a_former_job(file, jobs)) return true;
    if (!stages.contains(file.stage)) return false;
    if (file.capture.empty()) return later_phases_ran;
    const auto capture = finished.find(file.capture);
    return capture != finished.end() && has_run(*stages.at(file.stage), *capture->second) &&
           !is_input_of(*capture->second, out.path_of(file.path));
  });
}

}  // namespace tracemill::engine
