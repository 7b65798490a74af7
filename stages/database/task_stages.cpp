// A database's tasks in the form that the stages of stages/tasks take.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/communication/ordered_map.hpp"
#include "stages/database/register.hpp"
#include "stages/database/survey.hpp"
#include "stages/database/tables.hpp"
#include "stages/tasks/tasks.hpp"
#include "tracemill/csv_reader.hpp"

namespace tracemill::database {
namespace {

using tasks::CommunicationRun;
using tasks::DeviceTask;
using tasks::Occupies;

bool is_known(Symbol label) {
  return !label.empty() && label != not_available;
}

Occupies occupation_of(const TaskRun& run) {
  if (run.operation) return Occupies::communication;
  if (run.kernel && !run.kernel->only_schedules) return Occupies::computing;
  const bool is_left_out = run.is_hidden || run.type.view().starts_with("PROFILING_");
  return is_left_out ? Occupies::nothing : Occupies::span;
}

class DeviceTasks {
 public:
  explicit DeviceTasks(Context& /*context*/) {}

  Batch<DeviceTask> convert(const Batch<TaskRun>& runs) const {
    std::vector<DeviceTask> converted;
    converted.reserve(runs.size());
    for (const TaskRun& run : runs) {
      DeviceTask& task = converted.emplace_back(DeviceTask{.start = run.start,
                                                           .duration = run.duration,
                                                           .process = run.process,
                                                           .occupies = occupation_of(run)});
      if (!run.kernel) continue;
      task.type = run.kernel->type;
      task.core = run.kernel->core;
      if (is_known(task.type)) task.tally = tasks::Tally::row;
    }
    return converted;
  }
};

class CommunicationRuns {
 public:
  explicit CommunicationRuns(Context& context) : context_(context) {}

  void take(const Batch<TaskRun>& runs) {
    for (const TaskRun& run : runs) {
      // At Level0 the tasks have no types, and a text export has no communication files.
      if (run.transfer && is_known(run.transfer->type)) {
        by_id_[run.operator_id].tasks.push_back(*run.transfer);
      }
      if (!run.operation) continue;
      CommunicationRun& operation = by_id_[run.operator_id];
      operation.name = run.name;
      operation.group = hash_of(run.group);
      operation.time = {run.start, run.start + run.duration};
    }
  }

  Routine finish() {
    constexpr std::size_t operators_per_batch = 512;
    std::vector<CommunicationRun> batch;
    for (auto& [id, operation] : by_id_) {
      if (!operation.tasks.empty()) batch.push_back(std::move(operation));
      if (batch.size() < operators_per_batch) continue;
      context_.emit(std::exchange(batch, {}));
      co_yield Pause::until_room;
    }
    context_.emit(std::move(batch));
  }

 private:
  Symbol hash_of(Symbol group) {
    const auto [entry, is_new] = hashes_.try_emplace(group);
    if (is_new) entry->second = context_.symbols().intern(hash_of_group(group.view()));
    return entry->second;
  }

  Context& context_;
  communication::OrderedMap<std::int64_t, CommunicationRun> by_id_;
  absl::flat_hash_map<Symbol, Symbol> hashes_;
};

bool lacks_analysis(const Capture& capture) {
  return has_main(capture) && !contents_of(capture).has_analysis;
}

}  // namespace

void register_task_stages(Registry& registry) {
  registry
      .add<DeviceTasks>("database_tasks", Scope::batch,
                        "Says what each of a profiler database's tasks counts as, for the overlap "
                        "analysis and op_statistic.")
      .map("runs", &DeviceTasks::convert, runs_help)
      .output<DeviceTask>("one for each");
  registry
      .add<CommunicationRuns>("database_communication", Scope::capture,
                              "Gathers each communication operator's tasks, unless a database of "
                              "the capture has their analysis.")
      .input("runs", &CommunicationRuns::take, runs_help)
      .output<CommunicationRun>("the operators whose tasks have types")
      .only_if(lacks_analysis);
}

}  // namespace tracemill::database
