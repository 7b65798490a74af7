#include <algorithm>
#include <set>

#include "stages/captures/torch_files.hpp"
#include "stages/cluster/records.hpp"
#include "stages/database/files.hpp"
#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/diagnosis.hpp"
#include "stages/diagnosis/register.hpp"
#include "stages/digest/digest_record.hpp"
#include "stages/formats/paged_message.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/jobs.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// Whether damage hit a file that says when the device was busy, or when the steps were.
bool lost_timing_data(const CaptureOutcome& outcome) {
  constexpr std::string_view timing_roles[] = {
      role::timeline,   role::op_summary,   role::kernel_details,  role::communication,
      role::op_range,   role::op_range_v25, role::step_trace_time, role::host_start_log,
      role::start_info, role::host_info,    role::torch_op_range,  role::torch_op_mark};
  const auto is_timing_file = [&](const std::string& name) {
    const auto& files = outcome.capture->files;
    const auto file = std::ranges::find(files, name, &InputFile::name);
    return file != files.end() && std::ranges::count(timing_roles, file->role) > 0;
  };
  return std::ranges::any_of(outcome.problems, [&](const Problem& problem) {
    // These name no file that the capture has, or one that holds much else.
    const bool lost_steps =
        problem.code == "host_events_missing" || problem.code == "impossible_step_time" ||
        problem.code == "kernel_rows_missing" || database::costs_timing(problem) ||
        problem.code.starts_with("raw_") || problem.place.file.starts_with("host/");
    return problem.severity == Severity::damage &&
           (lost_steps || is_timing_file(problem.place.file));
  });
}

class DiagnosisStage {
 public:
  explicit DiagnosisStage(Context& context) : context_(context) {}

  // Whole batches, so that the engine can give the same ones to the stages that follow.
  void take(const Batch<DigestRecord>& digests) { digests_.push_back(digests); }

  void take_groups(const Batch<cluster::GroupMember>& members) {
    for (const cluster::GroupMember& member : members) {
      if (member.name.empty() && member.declared_ranks.empty()) continue;
      const auto [entry, is_new] = declared_.groups.try_emplace(std::string(member.group.view()));
      if (!is_new) continue;
      entry->second.name = member.name.view();
      for (const std::string_view rank : split(member.declared_ranks.view(), ',')) {
        if (const auto number = parse_integer(rank)) entry->second.ranks.push_back(*number);
      }
    }
  }

  void finish() {
    std::set<int> incomplete;
    const std::span<const int> left_out = ranks_left_out(context_.job());
    std::set<int> known(left_out.begin(), left_out.end());
    bool is_damaged =
        std::ranges::count(context_.job().problems(), Severity::damage, &Problem::severity) > 0;
    for (const CaptureOutcome& outcome : context_.job().captures()) {
      if (outcome.capture != nullptr && outcome.capture->superseded) continue;
      known.insert(outcome.rank);
      is_damaged |= outcome.status != CaptureStatus::ok;
      if (!outcome.in_job) continue;
      if (lost_timing_data(outcome)) incomplete.insert(outcome.rank);
      declare_sizes(info_of(*outcome.capture));
    }
    declared_.known_ranks = static_cast<int>(known.size());

    std::vector<diagnosis::RankInput> inputs;
    inputs.reserve(digests_.size());
    for (const Batch<DigestRecord>& batch : digests_) {
      for (const auto& [digest] : batch) {
        inputs.push_back({digest.get(), incomplete.contains(digest->identity().rank())});
      }
    }
    const auto job = std::make_shared<diagnosis::ObservedJob>(std::move(inputs), declared_,
                                                              context_.memory_budget());
    job->kept_alive = std::move(digests_);
    const auto analysis = make_paged_message<analysis::JobAnalysis>();
    diagnose(*job, *analysis, std::bind_front(&Context::parallel_for, &context_));
    analysis->mutable_coverage()->set_damaged(is_damaged);
    *analysis->mutable_assessment() = assess(*analysis);
    context_.emit(std::vector<AnalysisRecord>{{analysis, job}});
  }

 private:
  void declare_sizes(const CaptureInfo& info) {
    if (info.world_size < declared_.world_size) return;
    declared_.world_size = info.world_size;
    if (info.tensor_parallel_size == 0) return;
    declared_.tensor_parallel_size = info.tensor_parallel_size;
    declared_.data_parallel_size = info.data_parallel_size;
    declared_.pipeline_parallel_size = info.pipeline_parallel_size;
  }

  Context& context_;
  std::vector<Batch<DigestRecord>> digests_;
  diagnosis::Declarations declared_;
};

}  // namespace

void register_diagnosis(Registry& registry) {
  registry
      .add<DiagnosisStage>("diagnosis", Scope::job,
                           "Works out where the step goes, which ranks or links are to blame, and "
                           "what fixing each would save.")
      .input("groups", &DiagnosisStage::take_groups, "what the ranks declare of their groups",
             Need::optional)
      .input("digests", &DiagnosisStage::take, "a digest for each rank")
      .output<AnalysisRecord>("one analysis");
}

}  // namespace tracemill
