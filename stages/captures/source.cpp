#include "stages/captures/source.hpp"

#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"
#include "stages/captures/jobs.hpp"
#include "stages/captures/layout.hpp"
#include "stages/captures/torch_files.hpp"
#include "tracemill/text.hpp"
#include "tracemill/value.hpp"

namespace tracemill {
namespace {

using captures::Candidate;
using captures::CandidateFile;
using captures::Folder;

constexpr ProblemKind capture_from_another_time{"capture_from_another_time", Severity::damage};

std::string name_under_output(const Candidate& candidate, const Folder& input, bool in_place) {
  std::string name;
  if (candidate.folder != &input) {
    name = candidate.folder->path.substr(input.path.size() + 1);
  } else if (!in_place) {
    name = input.name;
  }
  if (!name.empty() && !candidate.subfolder.empty()) name += '/';
  name += candidate.subfolder;
  return name.empty() ? "." : name;
}

FoundCapture finish(Candidate candidate, std::string name) {
  const bool is_torch = captures::is_unanalysed_torch(candidate);
  if (is_torch) captures::adopt_torch_files(candidate);
  captures::choose_exports(candidate);
  captures::check_contents(candidate);

  Capture capture{.name = std::move(name),
                  .path = candidate.folder->path,
                  .rank = candidate.rank.value_or(captures::no_rank),
                  .device = candidate.device.value_or(-1),
                  .host = std::move(candidate.host)};
  capture.files.reserve(candidate.files.size());
  for (CandidateFile& file : candidate.files) {
    file.input.role = file.name.role;
    capture.files.push_back(std::move(file.input));
  }
  set_info(capture, candidate.info);
  if (database::has_main(capture) || database::has_analysis_file(capture)) {
    database::set_contents(capture, candidate.survey.contents);
  }
  if (is_torch) capture.attributes.emplace_back(framework_attribute, torch_framework);
  if (candidate.info.kind == CaptureKind::raw) {
    capture.attributes.emplace_back(captures::prof_folder_attribute, candidate.prof->path);
  }
  return {std::move(capture), candidate.state, std::move(candidate.problems)};
}

void refuse_clashes(std::span<const FoundCapture> found) {
  std::map<std::string_view, const Capture*> by_name;
  for (const FoundCapture& one : found) {
    const auto [earlier, is_new] = by_name.emplace(one.capture.name, &one.capture);
    if (is_new) continue;
    throw UsageError(fmt::format(
        "the captures {} and {} would both be written to {} in OUT; give a folder above both as "
        "INPUT, or run them separately",
        earlier->second->path, one.capture.path, one.capture.name));
  }
}

[[noreturn]] void fail_without_captures(std::span<const std::string> inputs,
                                        std::span<const Problem> problems) {
  std::string message = fmt::format(
      "no captures found in {}. Looked at every depth for *_ascend_ms folders, "
      "profiler_info*.json beside FRAMEWORK/, PROF_* folders, mindstudio_profiler_output/, "
      "ASCEND_PROFILER_OUTPUT/, and loose files such as op_summary*.csv, msprof*.json, "
      "msprof*.db and "
      "pipeline_profiling_*.json",
      join(inputs, ", "));
  for (const Problem& problem : problems) message += ". " + problem.to_string();
  throw std::runtime_error(message);
}

}  // namespace

Discovery AscendCaptures::discover(std::span<const std::string> inputs,
                                   const std::string& output_folder) const {
  Discovery discovery;
  std::vector<FoundCapture>& found = discovery.captures;
  const std::string output = captures::real_path(output_folder);
  for (const Folder& input : captures::walk(inputs, output_folder)) {
    auto [candidates, problems] = captures::recognise(input);
    for (Candidate& candidate : candidates) {
      std::string name = name_under_output(candidate, input, input.path == output);
      if (ascend_names_ && !captures::is_named_by_framework(name)) {
        if (input.path == output) {
          throw UsageError("--ascend-names renames the captures, so it cannot write in place");
        }
        name += "_ascend_ms";
      }
      found.push_back(finish(std::move(candidate), std::move(name)));
    }
    discovery.problems.insert(discovery.problems.end(), problems.begin(), problems.end());
  }
  if (found.empty()) fail_without_captures(inputs, discovery.problems);
  refuse_clashes(found);

  std::sort(found.begin(), found.end(), [](const FoundCapture& a, const FoundCapture& b) {
    return natural_less(a.capture.name, b.capture.name);
  });
  captures::divide_into_jobs(discovery);
  std::stable_sort(found.begin(), found.end(), [](const FoundCapture& a, const FoundCapture& b) {
    return a.capture.rank < b.capture.rank;
  });
  return discovery;
}

void AscendCaptures::review(std::span<CaptureOutcome> outcomes) const {
  std::vector<Nanoseconds> times;
  for (const CaptureOutcome& outcome : outcomes) {
    if (outcome.in_job && outcome.epoch_ns) times.push_back(*outcome.epoch_ns);
  }
  if (times.empty()) return;
  // Always one capture's own time, so that an even split keeps the newer half and not neither.
  const auto median = times.begin() + times.size() / 2;
  std::nth_element(times.begin(), median, times.end());

  for (CaptureOutcome& outcome : outcomes) {
    if (!outcome.in_job || !outcome.epoch_ns) continue;
    const Nanoseconds offset = *outcome.epoch_ns - *median;
    if (std::abs(offset) <= captures::one_hour) continue;
    outcome.in_job = false;
    if (outcome.status == CaptureStatus::ok) outcome.status = CaptureStatus::degraded;
    outcome.problems.push_back(captures::discovery_problem(
        capture_from_another_time, {},
        fmt::format("was recorded {:.1f} hours {} the job's median, so it is from another run or "
                    "its clock is wrong; left out of the job-wide results",
                    static_cast<double>(std::abs(offset)) / captures::one_hour,
                    offset < 0 ? "before" : "after")));
  }
}

}  // namespace tracemill
