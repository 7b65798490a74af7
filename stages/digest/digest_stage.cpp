#include "stages/captures/layout.hpp"
#include "stages/digest/communication_summary.hpp"
#include "stages/digest/digest_record.hpp"
#include "stages/digest/idle_summary.hpp"
#include "stages/digest/kernel_summary.hpp"
#include "stages/digest/memory_summary.hpp"
#include "stages/digest/register.hpp"
#include "stages/digest/step_summary.hpp"
#include "stages/digest/work_summary.hpp"
#include "stages/host/activity.hpp"
#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/ascend/minddata.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

std::string valid_utf8(std::string text) {
  repair_utf8(text);
  return text;
}

class DigestStage {
 public:
  explicit DigestStage(Context& context) : context_(context) {}

  void take_kernels(const Batch<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      const Interval time{kernel.start, kernel.end()};
      if (kernel.step && kernel.start != 0) steps_.state(*kernel.step, time);
      if (hccl::is_operator(kernel)) {
        communication_.add(kernel);
      } else if (!hccl::communicates(kernel)) {
        kernels_.add(kernel);
        work_.add(kernel);
        if (meets_its_group(kernel)) communication_.add_fused(kernel);
        // In data-sink mode the device fetches each batch itself.
        if (kernel.type == "GetNext" && kernel.start != 0) steps_.device_fetches.push_back(time);
      }
    }
  }

  void take_events(const Batch<Event>& events) {
    for (const Event& event : events) {
      layers_.learn(event);
      if (event.phase != phase::slice) continue;
      if (event.name == "Computing") {
        computing_by_pid_[event.pid].push_back({event.start, event.end()});
      } else if (host::is_batch_fetch(event.name.view())) {
        steps_.host_fetches.push_back({event.start, event.end()});
      }
    }
  }

  void take_launches(const Batch<Launch>& launches) {
    for (const Launch& launch : launches) {
      if (launch.on_device()) steps_.launches.push_back({launch.launch_start, launch.start});
    }
  }

  void take_windows(const Batch<StepWindow>& windows) {
    steps_.windows.insert(steps_.windows.end(), windows.begin(), windows.end());
  }

  void take_step_times(const Batch<StepTime>& times) {
    steps_.breakdowns.insert(steps_.breakdowns.end(), times.begin(), times.end());
  }

  void take_passes(const Batch<InferredStep>& passes) {
    steps_.inferred.insert(steps_.inferred.end(), passes.begin(), passes.end());
  }

  void take_idle(const Batch<IdleStretch>& stretches) {
    idle_.insert(idle_.end(), stretches.begin(), stretches.end());
  }

  void take_operators(const Batch<CommunicationOperator>& operators) {
    for (const CommunicationOperator& operation : operators) {
      communication_.add(operation);
    }
  }

  void take_links(const Batch<LinkTransfer>& transfers) {
    for (const LinkTransfer& transfer : transfers) communication_.add(transfer);
  }

  template <class Record>
  void take_memory(const Batch<Record>& records) {
    for (const Record& record : records) memory_.add(record);
  }

  void take_data_pipeline(const Batch<DataOperatorSummary>& operators) {
    digest::DataPipeline& pipeline = *digest_->mutable_data_pipeline();
    for (const DataOperatorSummary& summary : operators) {
      digest::DataOperator& written = *pipeline.add_operators();
      written.set_name(summary.label);
      written.set_workers(static_cast<std::int32_t>(summary.workers));
      if (summary.queue_utilization_pct) written.set_queue_used_pct(*summary.queue_utilization_pct);
      if (summary.queue_empty_pct) written.set_queue_empty_pct(*summary.queue_empty_pct);
      if (summary.cpu_pct_per_worker) written.set_cpu_pct_per_worker(*summary.cpu_pct_per_worker);
      if (!summary.bottleneck_advice.empty()) pipeline.set_bottleneck(summary.label);
      for (const std::string* advice :
           {&summary.bottleneck_advice, &summary.cpu_advice, &summary.queue_advice}) {
        if (!advice->empty()) pipeline.add_advice(*advice);
      }
    }
  }

  void finish() {
    digest_->set_format(digest_format);
    write_identity();
    if (timeline::framework_of(context_.capture()).window_start != timeline::WindowStart::marker) {
      timeline::open_at_markers(steps_.windows);
    }
    steps_.breakdowns_lack_first_wait =
        !is_from_torch(context_.capture()) && captures::is_named_by_torch(context_.capture().name);
    steps_.host_fetches = merged(std::move(steps_.host_fetches));
    steps_.device_fetches = merged(std::move(steps_.device_fetches));
    steps_.computing = without(merged(computing_times()), steps_.device_fetches);
    communication_.reconcile(context_);
    communication_.state_steps(steps_);
    steps_.communicating = communication_.busy_times();
    steps_.fused = communication_.fused_times();
    write_steps(steps_, *digest_);
    if (context_.input_columns("idle") != nullptr) write_host_gaps(idle_, steps_, *digest_);
    kernels_.write(*digest_);
    work_.write(context_.capture(), *digest_);
    communication_.write(steps_.launches, *digest_);
    memory_.write(*digest_);
    context_.emit(std::vector<DigestRecord>{{std::move(digest_)}});
  }

 private:
  bool meets_its_group(const Kernel& kernel) {
    const auto [entry, is_new] = is_fused_type_.try_emplace(kernel.type);
    if (is_new) entry->second = hccl::names_a_fused_operator(kernel.type.view());
    return entry->second && kernel.core != "AI_CPU";
  }

  void write_identity() {
    const Capture& capture = context_.capture();
    digest::Identity& identity = *digest_->mutable_identity();
    identity.set_rank(capture.rank);
    identity.set_host(valid_utf8(capture.host));
    identity.set_capture(valid_utf8(capture.name));
    if (capture.device >= 0) identity.set_device(capture.device);
  }

  /// msprof's own account if there is one, and otherwise the kernels'.
  Intervals computing_times() {
    for (auto& [pid, times] : computing_by_pid_) {
      if (layers_.kind(pid) == Layer::overlap) return std::move(times);
    }
    return kernels_.busy_times();
  }

  Context& context_;
  std::shared_ptr<digest::Digest> digest_ = std::make_shared<digest::Digest>();
  Layers layers_;
  absl::flat_hash_map<Symbol, bool> is_fused_type_;
  std::map<std::int64_t, Intervals> computing_by_pid_;
  digest::StepEvidence steps_;
  std::vector<IdleStretch> idle_;
  digest::KernelSummary kernels_;
  digest::WorkSummary work_;
  digest::CommunicationSummary communication_;
  digest::MemorySummary memory_;
};

}  // namespace

void register_digest_stages(Registry& registry) {
  // The big streams come first, because the small inputs are derived from them and arrive late.
  constexpr Need optional = Need::optional;
  registry
      .add<DigestStage>("digest", Scope::capture,
                        "Sums up a capture for the job-wide stages, from whichever inputs it has.")
      .input("host", &DigestStage::take_events, "the framework's events, for data wait", optional)
      .input("device", &DigestStage::take_events, "the timeline, for when the device computed",
             optional)
      .ignoring_spans()
      .input("kernels", &DigestStage::take_kernels, "for operator statistics", optional)
      .input("allocations", &DigestStage::take_memory<Allocation>,
             "for what is live at the memory peak", optional)
      .input("memory", &DigestStage::take_memory<MemorySample>, "for the memory curve", optional)
      .input("launches", &DigestStage::take_launches, "for the launch lag", optional)
      .input("steps", &DigestStage::take_windows, "the steps' windows", optional)
      .input("step_times", &DigestStage::take_step_times, "the steps' breakdowns", optional)
      .input("communication", &DigestStage::take_operators, "the communication operators", optional)
      .input("links", &DigestStage::take_links, "the traffic on each link", optional)
      .input("minddata", &DigestStage::take_data_pipeline, "the input pipeline's figures", optional)
      .input("passes", &DigestStage::take_passes, "steps to use in place of the profiler's",
             optional)
      .input("idle", &DigestStage::take_idle, "what the host did while the device idled", optional)
      .output<DigestRecord>("one digest");
}

}  // namespace tracemill
