// Joins TASK with the tables that describe its rows.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "stages/database/register.hpp"
#include "stages/database/tables.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::database {
namespace {

class StringReader {
 public:
  explicit StringReader(Context& context) : context_(context) {}

  void finish() {
    Tables tables(context_, role::database);
    Emitter<StoredString> strings(context_);
    tables.scan("STRING_IDS", {"id", "value"}, [&](Cell id, Cell value) {
      strings.add({id.integer(), tables.text(value)});
    });
    strings.flush();
  }

 private:
  Context& context_;
};

/// A row of TASK.
struct StoredTask {
  Interval time;
  std::int64_t connection = 0;
  std::int64_t id = 0;
  Symbol type;
  std::uint32_t process = 0;
  std::uint32_t stream = 0;
  std::uint32_t task = 0;
  std::uint32_t model = 0;
  std::uint32_t context = 0;

  auto identity() const { return std::tuple(stream, task, connection); }
};

/// A row of COMMUNICATION_TASK_INFO.
struct StoredTransfer {
  std::int64_t task_id = 0;
  std::int64_t operator_id = 0;
  tasks::CommunicationTask facts;
};

struct StoredOperator {
  Interval time;
  std::int64_t id = 0;
  std::int64_t connection = 0;
  Symbol name;
  Symbol group;
  OperatorFacts facts;
  std::optional<std::int64_t> device;
};

/// What the first task of a connection says of the operators that share it.
struct Whereabouts {
  std::int64_t device = 0;
  std::uint32_t model = no_id;
};

std::optional<std::uint32_t> id_or_none(Cell cell) {
  const std::uint32_t id = id_in(cell);
  return id == no_id ? std::nullopt : std::optional(id);
}

class RunReader {
 public:
  explicit RunReader(Context& context) : context_(context), tables_(context, role::database) {}

  void take_strings(const Batch<StoredString>& strings) { tables_.add_strings(strings); }

  Routine finish() {
    read_operators();
    read_tasks();
    read_kernels();
    read_scheduling_kernels();
    read_transfers();
    check_for_lost_rows();
    keep_own_operators();
    lay_out_groups();
    if (!tasks_.empty()) context_.observe_time(tasks_[tasks_.size() / 2].time.start);

    auto task = tasks_.begin();
    auto operation = operators_.begin();
    while (task != tasks_.end() || operation != operators_.end()) {
      std::vector<TaskRun> runs;
      const std::size_t left = (tasks_.end() - task) + (operators_.end() - operation);
      const std::size_t count = std::min(left, batch_size<TaskRun>(context_));
      runs.reserve(count);
      while (runs.size() < count) {
        const bool is_task = operation == operators_.end() ||
                             (task != tasks_.end() && task->time.start <= operation->time.start);
        runs.push_back(is_task ? run_of(*task++) : run_of(*operation++));
      }
      context_.emit(std::move(runs));
      co_yield Pause::until_room;
    }
  }

 private:
  void read_operators() {
    const Names data_types = tables_.names("ENUM_HCCL_DATA_TYPE");
    tables_.scan("COMMUNICATION_OP",
                 {"opId", "opName", "opType?", "groupName", "startNs", "endNs", "connectionId",
                  "dataType?", "algType?", "count?", "deviceId?"},
                 [&](Cell id, Cell name, Cell type, Cell group, Cell start, Cell end,
                     Cell connection, Cell data_type, Cell algorithm, Cell count, Cell device) {
                   operators_.push_back({interval_in(start, end),
                                         id.integer(),
                                         connection.integer(),
                                         tables_.string(name),
                                         tables_.string(group),
                                         {tables_.string(type), tables_.name(data_type, data_types),
                                          tables_.string(algorithm), count.integer_or_none()},
                                         device.integer_or_none()});
                   whereabouts_.try_emplace(operators_.back().connection);
                 });
  }

  void read_tasks() {
    const std::vector<std::int64_t>& devices = tables_.contents().devices;
    tables_.scan("TASK",
                 {"startNs", "endNs", "deviceId?", "connectionId", "globalTaskId", "globalPid?",
                  "taskType", "contextId?", "streamId", "taskId", "modelId?"},
                 [&](Cell start, Cell end, Cell device_cell, Cell connection, Cell id, Cell process,
                     Cell type, Cell context, Cell stream, Cell task, Cell model) {
                   const std::optional<std::int64_t> device = device_cell.integer_or_none();
                   if (device && std::ranges::find(devices, *device) == devices.end()) {
                     device_cell.reject("is a device that the database's other tables do not name");
                   }
                   const StoredTask stored{interval_in(start, end),
                                           connection.integer_or_none().value_or(-1),
                                           id.integer(),
                                           tables_.string(type),
                                           process.is_null() ? 0 : id_in(process),
                                           id_in(stream),
                                           id_in(task),
                                           id_in(model),
                                           id_in(context)};
                   const auto wanted = whereabouts_.find(stored.connection);
                   if (wanted != whereabouts_.end() && !wanted->second) {
                     wanted->second = {device.value_or(context_.capture().device), stored.model};
                   }
                   if (!tables_.is_own(device_cell)) return others_tasks_.push_back(stored.id);
                   tasks_.push_back(stored);
                   if (stored.context != no_id) with_contexts_.insert(stored.identity());
                 });
    context_.sort(tasks_, [](const StoredTask& a, const StoredTask& b) {
      return a.time.start < b.time.start;
    });
  }

  void add_kernel(std::int64_t id, KernelFacts kernel) {
    const bool communicates = kernel.name.view().ends_with("AivKernel");
    // Any other of this type repeats its operator.
    if (kernel.core == "COMMUNICATION" && !communicates) return;
    kernel.only_schedules |= communicates;
    if (kernel_by_id_.add(id, kernels_.size())) kernels_.push_back(kernel);
  }

  void read_kernels() {
    tables_.scan(
        "COMPUTE_TASK_INFO",
        {"globalTaskId", "name", "opType", "taskType", "opState?", "hf32Eligible?", "inputShapes?",
         "inputDataTypes?", "inputFormats?", "outputShapes?", "outputDataTypes?", "outputFormats?",
         "blockDim|blockNum?", "mixBlockDim|mixBlockNum?"},
        [&](Cell id, Cell name, Cell type, Cell core, Cell state, Cell hf32, Cell input_shapes,
            Cell input_types, Cell input_formats, Cell output_shapes, Cell output_types,
            Cell output_formats, Cell blocks, Cell mix_blocks) {
          add_kernel(id.integer(),
                     {tables_.string(name), tables_.string(type), tables_.string(core),
                      tables_.string(state), tables_.string(hf32), tables_.string(input_shapes),
                      tables_.string(input_types), tables_.string(input_formats),
                      tables_.string(output_shapes), tables_.string(output_types),
                      tables_.string(output_formats), id_or_none(blocks), id_or_none(mix_blocks)});
        });
  }

  void read_scheduling_kernels() {
    tables_.scan("COMMUNICATION_SCHEDULE_TASK_INFO", {"globalTaskId", "name", "opType", "taskType"},
                 [&](Cell id, Cell name, Cell type, Cell core) {
                   add_kernel(id.integer(), {.name = tables_.string(name),
                                             .type = tables_.string(type),
                                             .core = tables_.string(core),
                                             .blocks = 0,
                                             .only_schedules = true});
                 });
  }

  void read_transfers() {
    const Names transports = tables_.names("ENUM_HCCL_TRANSPORT_TYPE");
    const Names links = tables_.names("ENUM_HCCL_LINK_TYPE");
    const Names rdma_types = tables_.names("ENUM_HCCL_RDMA_TYPE");
    tables_.scan("COMMUNICATION_TASK_INFO",
                 {"globalTaskId", "opId", "taskType", "planeId", "srcRank?", "dstRank?", "size?",
                  "transportType?", "linkType?", "rdmaType?", "isMaster?"},
                 [&](Cell id, Cell operator_id, Cell type, Cell plane, Cell source, Cell target,
                     Cell size, Cell transport, Cell link, Cell rdma_type, Cell is_master) {
                   const std::int64_t bytes = size.integer_or_none().value_or(0);
                   transfers_.push_back(
                       {id.integer(),
                        operator_id.integer(),
                        {.type = tables_.string(type),
                         .transport = tables_.name(transport, transports),
                         .link = tables_.name(link, links),
                         .bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0)),
                         .plane = id_in(plane),
                         .source = id_or_none(source),
                         .target = id_or_none(target),
                         .is_payload = tables_.name(rdma_type, rdma_types) == "RDMA_SEND_PAYLOAD",
                         .is_master = is_master.integer_or_none() == 1}});
                 });
    context_.sort(transfers_, [](const StoredTransfer& a, const StoredTransfer& b) {
      return a.task_id < b.task_id;
    });
    for (std::size_t index = 0; index < transfers_.size(); ++index) {
      next_transfer_.try_emplace(transfers_[index].task_id, index);
    }
  }

  /// A table that has lost whole rows looks sound, and its rank would seem to have sat idle.
  void check_for_lost_rows() {
    if (kernels_.empty()) {
      tables_.report("COMPUTE_TASK_INFO", "is absent or empty, although TASK has kernels",
                     std::ranges::count_if(tasks_, [](const StoredTask& task) {
                       return task.type == "KERNEL_AICORE" || task.type == "AI_CORE";
                     }));
    }
    if (operators_.empty() && !transfers_.empty()) {
      tables_.report("COMMUNICATION_OP", "is absent or empty, although operators have tasks", 1);
    }

    std::vector<bool> has_run(kernels_.size());
    const auto note_run = [&](std::int64_t id) {
      if (const auto* const kernel = kernel_by_id_.find(id)) has_run[*kernel] = true;
    };
    for (const StoredTask& task : tasks_) note_run(task.id);
    for (const std::int64_t id : std::exchange(others_tasks_, {})) note_run(id);
    // A static graph may be loaded and not run, and the last launches may outlast the capture.
    constexpr std::size_t launches_per_late_one = 20;
    std::size_t launched = 0;
    std::size_t missing = 0;
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      if (kernels_[index].state != "dynamic" && !tasks_.empty()) continue;
      ++launched;
      if (!has_run[index]) ++missing;
    }
    if (missing * launches_per_late_one <= launched) return;
    tables_.report("TASK",
                   fmt::format("lacks {} of the {} that COMPUTE_TASK_INFO has as launched",
                               with_thousands(missing), counted(launched, "kernel")),
                   1);
  }

  void keep_own_operators() {
    if (tables_.contents().devices.size() > 1) {
      std::uint64_t homeless = 0;
      std::erase_if(operators_, [&](const StoredOperator& operation) {
        const std::optional<Whereabouts>& found = whereabouts_.at(operation.connection);
        if (!operation.device && !found) return ++homeless > 0;
        return (operation.device ? *operation.device : found->device) != context_.capture().device;
      });
      tables_.report("COMMUNICATION_OP",
                     "has an operator without tasks to show its device; left it out", homeless);
    }
    context_.sort(operators_, [](const StoredOperator& a, const StoredOperator& b) {
      return a.time.start < b.time.start;
    });
    for (const StoredOperator& operation : operators_) {
      group_by_operator_.try_emplace(operation.id, operation.group);
    }
  }

  /// Each group has a thread for its operators, and above that one for each plane.
  void lay_out_groups() {
    absl::flat_hash_map<Symbol, std::int64_t> planes;
    for (const StoredTransfer& transfer : transfers_) {
      const auto group = group_by_operator_.find(transfer.operator_id);
      if (group == group_by_operator_.end() || transfer.facts.plane == no_id) continue;
      planes[group->second] = std::max(planes[group->second], transfer.facts.plane + 1);
    }
    std::int64_t next = 0;
    for (const StoredOperator& operation : operators_) {
      if (group_lanes_.try_emplace(operation.group, next).second) {
        next += 1 + planes[operation.group];
      }
    }
  }

  TaskRun run_of(const StoredOperator& operation) const {
    return {.start = operation.time.start,
            .duration = operation.time.length(),
            .name = operation.name,
            .connection = operation.connection,
            .process = tasks_.empty() ? 0 : tasks_.front().process,
            .model = whereabouts_.at(operation.connection).value_or(Whereabouts()).model,
            .operation = operation.facts,
            .operator_id = operation.id,
            .group = operation.group,
            .lane = group_lanes_.at(operation.group)};
  }

  TaskRun run_of(const StoredTask& task) {
    TaskRun run{.start = task.time.start,
                .duration = task.time.length(),
                .name = task.type,
                .type = task.type,
                .connection = task.connection,
                .id = task.id,
                .process = task.process,
                .stream = task.stream,
                .task = task.task,
                .model = task.model,
                .context = task.context,
                .is_hidden = task.context == no_id && with_contexts_.contains(task.identity())};
    if (const auto* const kernel = kernel_by_id_.find(task.id)) {
      run.kernel = kernels_[*kernel];
      run.name = run.kernel->name;
    }
    add_transfer(run);
    return run;
  }

  /// When a graph is replayed, a task's k-th run goes with its k-th row.
  void add_transfer(TaskRun& run) {
    const auto next = next_transfer_.find(run.id);
    if (next == next_transfer_.end() || next->second == transfers_.size()) return;
    const StoredTransfer& transfer = transfers_[next->second];
    if (transfer.task_id != run.id) return;
    ++next->second;
    const auto group = group_by_operator_.find(transfer.operator_id);
    if (group == group_by_operator_.end()) return;
    run.transfer = transfer.facts;
    run.transfer->start = run.start;
    run.transfer->duration = run.duration;
    run.operator_id = transfer.operator_id;
    run.group = group->second;
    if (transfer.facts.plane == no_id) return;
    run.lane = group_lanes_.at(run.group) + 1 + transfer.facts.plane;
  }

  Context& context_;
  Tables tables_;

  std::vector<StoredTask> tasks_;
  std::vector<std::int64_t> others_tasks_;  // the ids of other devices'
  absl::flat_hash_set<std::tuple<std::uint32_t, std::uint32_t, std::int64_t>> with_contexts_;

  std::deque<KernelFacts> kernels_;
  IdMap<std::uint32_t> kernel_by_id_;

  std::vector<StoredOperator> operators_;
  absl::flat_hash_map<std::int64_t, std::optional<Whereabouts>> whereabouts_;  // by connection
  absl::flat_hash_map<std::int64_t, Symbol> group_by_operator_;
  absl::flat_hash_map<Symbol, std::int64_t> group_lanes_;

  std::vector<StoredTransfer> transfers_;
  absl::flat_hash_map<std::int64_t, std::size_t> next_transfer_;  // by task
};

}  // namespace

void register_run_reader(Registry& registry) {
  registry
      .add<StringReader>("database_string_reader", Scope::capture,
                         "Reads the texts that a profiler database's other tables refer to.")
      .output<StoredString>("the rows of STRING_IDS")
      .only_if(has_main);
  registry
      .add<RunReader>("database_run_reader", Scope::capture,
                      "Reads what the device ran from a profiler database: its tasks, with what "
                      "the other tables say of each, and its communication operators.")
      .input("strings", &RunReader::take_strings, strings_help)
      .output<TaskRun>("the tasks and operators, by start")
      .only_if(has_main);
}

}  // namespace tracemill::database
