#include <algorithm>
#include <set>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/diagnose.hpp"
#include "stages/diagnosis/register.hpp"
#include "stages/digest/digest_record.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

/// Whether damage hit a file that says when the device was busy, or when the steps were.
bool lost_timing_data(const CaptureOutcome& outcome) {
  constexpr std::string_view timing_roles[] = {
      role::timeline,   role::op_summary,   role::kernel_details,  role::communication,
      role::op_range,   role::op_range_v25, role::step_trace_time, role::host_start_log,
      role::start_info, role::host_info};
  const auto is_timing_file = [&](const std::string& name) {
    const auto& files = outcome.capture->files;
    const auto file = std::ranges::find(files, name, &InputFile::name);
    return file != files.end() && std::ranges::count(timing_roles, file->role) > 0;
  };
  return std::ranges::any_of(outcome.problems, [&](const Problem& problem) {
    // These name no file that the capture has.
    const bool lost_steps = problem.code == "host_events_missing" ||
                            problem.code == "impossible_step_time" ||
                            problem.place.file.starts_with("host/");
    return problem.severity == Severity::damage &&
           (lost_steps || is_timing_file(problem.place.file));
  });
}

class DiagnosisStage {
 public:
  explicit DiagnosisStage(Context& context) : context_(context) {}

  void take(const Batch<DigestRecord>& digests) {
    digests_.insert(digests_.end(), digests.begin(), digests.end());
  }

  void finish() {
    std::set<int> incomplete;
    for (const CaptureOutcome& outcome : context_.job().captures()) {
      if (outcome.in_job && lost_timing_data(outcome)) incomplete.insert(outcome.rank);
    }
    std::vector<diagnosis::RankInput> inputs;
    inputs.reserve(digests_.size());
    for (const DigestRecord& record : digests_) {
      inputs.push_back(
          {record.digest.get(), incomplete.contains(record.digest->identity().rank())});
    }
    context_.emit(std::vector<AnalysisRecord>{
        {std::make_shared<const analysis::JobAnalysis>(diagnosis::diagnose(inputs))}});
    digests_.clear();
  }

 private:
  Context& context_;
  std::vector<DigestRecord> digests_;
};

}  // namespace

void register_diagnosis(Registry& registry) {
  registry
      .add<DiagnosisStage>("diagnosis", Scope::job,
                           "Works out where the step goes, which ranks or links are to blame, and "
                           "what fixing each would save.")
      .input("digests", &DiagnosisStage::take, "a digest for each rank")
      .output<AnalysisRecord>("one analysis");
}

}  // namespace tracemill
