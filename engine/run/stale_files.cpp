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

}  // namespace

void remove_stale_files(OutputFolder& out, std::span<const Node> nodes,
                        std::span<const CaptureRun> captures, bool later_phases_ran) {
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
    if (!stages.contains(file.stage)) return false;
    if (file.capture.empty()) return later_phases_ran;
    const auto capture = finished.find(file.capture);
    return capture != finished.end() && has_run(*stages.at(file.stage), *capture->second) &&
           !is_input_of(*capture->second, out.path_of(file.path));
  });
}

}  // namespace tracemill::engine
