// A raw capture's runs as the records from which stages/tasks derives the rest of an export.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "stages/raw/file_names.hpp"
#include "stages/raw/records.hpp"
#include "stages/raw/register.hpp"

namespace tracemill::raw {
namespace {

using tasks::Occupies;
using tasks::Tally;

Occupies occupation_of(const Run& run) {
  if (run.is_operator) return Occupies::communication;
  const std::string_view name = run.name.view();
  if (run.kernel && !name.ends_with("AicpuKernel") && !name.ends_with("AivKernel")) {
    return Occupies::computing;
  }
  const std::string_view type = run.host_type.view();
  const bool is_ignored = type == "FFTS_PLUS" || type == "PROFILING_ENABLE" ||
                          type == "PROFILING_DISABLE" ||
                          (type.starts_with("KERNEL_") && type != "KERNEL_AICPU");
  return is_ignored ? Occupies::nothing : Occupies::span;
}

Tally tally_of(const KernelFacts& kernel) {
  if (kernel.core == "COMMUNICATION" || kernel.core == "HCCL_AI_CPU") return Tally::none;
  const bool is_unlisted = kernel.type.empty() || kernel.type == "N/A" ||
                           kernel.core == "WRITE_BACK" || kernel.core == "INVALID";
  return is_unlisted ? Tally::total : Tally::row;
}

class RawTasks {
 public:
  explicit RawTasks(Context& context)
      : context_(context),
        settings_(read_settings(context.capture().files, context.capture().device)) {}

  void take(const Batch<Run>& runs) {
    std::vector<tasks::DeviceTask> all;
    all.reserve(runs.size());
    for (const Run& run : runs) {
      tasks::DeviceTask task{.start = run.start,
                             .duration = run.duration,
                             .process = settings_.process,
                             .occupies = occupation_of(run)};
      if (run.kernel) {
        task.type = run.kernel->type;
        task.core = run.kernel->core;
        const bool counts = !settings_.is_level0 && run.start >= settings_.device_clock.begin;
        if (counts) task.tally = tally_of(*run.kernel);
      }
      all.push_back(task);
    }
    context_.emit(std::move(all));
  }

 private:
  Context& context_;
  Settings settings_;
};

class RawCommunication {
 public:
  explicit RawCommunication(Context& context) : context_(context) {}

  void take(const Batch<Run>& runs) {
    for (const Run& run : runs) {
      if (!run.communication) continue;
      const Communicating& part = *run.communication;
      if (part.number >= operators_.size()) operators_.resize(part.number + std::size_t{1});
      tasks::CommunicationRun& op = operators_[part.number];
      if (part.step) {
        op.tasks.push_back(
            communication_task(*part.step, {run.start, run.start + run.duration}, part.is_master));
      } else {
        op.name = run.name;
        op.group = context_.symbols().intern(std::to_string(part.group));
        by_start_.push_back(part.number);
      }
    }
  }

  Routine finish() {
    constexpr std::size_t operators_per_batch = 256;
    std::vector<tasks::CommunicationRun> batch;
    for (const std::uint32_t number : by_start_) {
      if (!operators_[number].tasks.empty()) batch.push_back(std::move(operators_[number]));
      if (batch.size() < operators_per_batch) continue;
      context_.emit(std::exchange(batch, {}));
      co_yield Pause::until_room;
    }
    context_.emit(std::move(batch));
  }

 private:
  Context& context_;
  std::vector<tasks::CommunicationRun> operators_;  // by number
  std::vector<std::uint32_t> by_start_;
};

}  // namespace

void register_tasks(Registry& registry) {
  registry
      .add<RawTasks>("raw_tasks", Scope::capture,
                     "Says what each of a raw capture's runs is to the overlap analysis and to "
                     "op_statistic.")
      .input("runs", &RawTasks::take, "in any order")
      .output<tasks::DeviceTask>("a task for each run")
      .only_if(is_decoded);
  registry
      .add<RawCommunication>("raw_communication", Scope::capture,
                             "Gathers the steps of each of a raw capture's communication "
                             "operators.")
      .input("runs", &RawCommunication::take, "by their start")
      .output<tasks::CommunicationRun>("the operators that have steps, which none has at level 0")
      .only_if(is_decoded);
}

}  // namespace tracemill::raw
