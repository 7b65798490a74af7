#include "stages/diagnosis/analysis_record.hpp"
#include "stages/digest/digest_record.hpp"
#include "stages/history/profile_builder.hpp"
#include "stages/history/register.hpp"
#include "stages/history/run_profile.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/jobs.hpp"

namespace tracemill::history {
namespace {

class RunProfiler {
 public:
  explicit RunProfiler(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& records) {
    analysis_ = records[0];
    builder_.emplace(*analysis_.analysis, context_.job().captures());
  }

  void take_digests(const Batch<DigestRecord>& records) {
    if (!builder_) return;
    for (const DigestRecord& record : records) builder_->add(*record.digest);
  }

  void finish() {
    auto profile = std::make_shared<RunProfile>(builder_ ? builder_->build() : failed_profile());
    const std::span<const int> left_out = ranks_left_out(context_.job());
    profile->mutable_ranks_left_out()->Add(left_out.begin(), left_out.end());
    context_.emit(std::vector<ProfileRecord>{{std::move(profile)}});
  }

 private:
  Context& context_;
  AnalysisRecord analysis_;
  std::optional<ProfileBuilder> builder_;
};

class RunProfileWriter {
 public:
  explicit RunProfileWriter(Context& context) : context_(context) {}

  void take(const Batch<ProfileRecord>& records) {
    context_.create_file(run_profile_path)
        .write(with_checksum(records[0].profile->SerializeAsString()));
  }

 private:
  Context& context_;
};

}  // namespace

void register_profile_stages(Registry& registry) {
  registry
      .add<RunProfiler>("run_profiler", Scope::job,
                        "Condenses a run into what a comparison with other runs needs: the parts "
                        "of each step, operator times, the layout, the memory peak and the "
                        "hardware that findings point at.")
      .input("analysis", &RunProfiler::take_analysis, "the job's diagnosis")
      .input("digests", &RunProfiler::take_digests, "each rank's digest")
      .output<ProfileRecord>("one profile");
  registry
      .add<RunProfileWriter>("run_profile_writer", Scope::job,
                             "Keeps the run's profile as .tracemill/run_profile.pb, which is what "
                             "`tracemill compare` reads.")
      .input("profile", &RunProfileWriter::take, "the run's profile");
}

}  // namespace tracemill::history
