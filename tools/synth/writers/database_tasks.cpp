// What msprof puts in a main database: the device's tasks, and CANN's calls that launched them.
#include <array>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tools/synth/writers/core_work.hpp"
#include "tools/synth/writers/database_file.hpp"
#include "tools/synth/writers/raw_tasks.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

// The members of each ENUM_ table that are used.
enum ApiLevel { acl_api = 20000, node_api = 10000 };
enum StoredTransport { by_sdma, by_rdma, by_local };
enum StoredLink { over_chip, over_hccs, over_roce = 3 };
enum StoredRdma { sends_notify, sends_payload, sends_nothing = 65535 };
constexpr int bfloat16 = 11;

using Members = std::initializer_list<std::pair<int, std::string_view>>;

void write_enumeration(DatabaseFile& file, std::string_view name, Members members) {
  DatabaseTable& table = file.table(name, "id INTEGER PRIMARY KEY, name TEXT");
  for (const auto& [id, member] : members) table.add(id, member);
}

struct StoredStep {
  std::string_view task;
  StoredTransport transport;
  StoredLink link;
  StoredRdma rdma = sends_nothing;
};

// By CollectiveStep::Kind.
constexpr auto stored_steps = std::to_array<StoredStep>({
    {"Notify_Wait", by_local, over_chip},
    {"Notify_Record", by_local, over_chip},
    {"Memcpy", by_sdma, over_hccs},
    {"Memcpy", by_sdma, over_chip},
    {"RDMASend", by_rdma, over_roce, sends_payload},
    {"RDMASend", by_rdma, over_roce, sends_notify},
});

std::vector<std::string> counter_names() {
  std::vector<std::string> names;
  const auto add_core = [&](std::string_view core, std::initializer_list<std::string_view> pipes) {
    for (const char* whole : {"time", "cycles"}) {
      names.push_back(fmt::format("{}_total_{}", core, whole));
    }
    for (const std::string_view pipe : pipes) {
      for (const char* figure : {"time", "ratio"}) {
        names.push_back(fmt::format("{}_{}_{}", core, pipe, figure));
      }
    }
    names.push_back(fmt::format("{}_icache_miss_rate", core));
  };
  add_core("aic", {"mac", "scalar", "mte1", "mte2", "fixpipe"});
  add_core("aiv", {"vec", "scalar", "mte2", "mte3"});
  return names;
}

class DatabaseTaskWriter final : public Writer {
 public:
  explicit DatabaseTaskWriter(const Capture& capture) : capture_(capture) {
    file_.table("NPU_INFO", "id INTEGER, name TEXT")
        .add(capture.device(), std::string_view("Ascend910B"));
    file_.table("RANK_DEVICE_MAP", "rankId INTEGER, deviceId INTEGER")
        .add(capture.rank(), capture.device());
  }

  void write(const Step& step) override {
    // A database's Free runs from its first task to its last, and the text's over all the steps.
    const auto [start, end] = step.window;
    if (step.number == capture_.options().first_step) {
      add_task("PROFILING_ENABLE", 0, {start, start + 20}, nullptr);
      add_task("EVENT_RECORD", compute_stream, {start, start + 20}, nullptr);
    }
    end_ = end;
    file_.table("AICORE_FREQ", "deviceId INTEGER, timestampNs INTEGER, freq INTEGER")
        .add(capture_.device(), capture_.epoch_time(step.window.start),
             scaled(capture_.chip().megahertz, step.clock_share));
    for (const Execution& execution : step.executions) {
      if (execution.is_kernel()) write_kernel(execution, step.clock_share);
      if (execution.is_communication()) write_collective(execution);
      write_calls(execution);
    }
    for (const HostActivity& activity : step.activities) write_activity(activity);
  }

  void finish() override {
    add_task("EVENT_RECORD", compute_stream, {end_ - 20, end_}, nullptr);
    // As in real ones, the rows come counter by counter.
    DatabaseTable& table =
        file_.table("TASK_PMU_INFO", "globalTaskId INTEGER, name INTEGER, value NUMERIC");
    const std::vector<std::string> names = counter_names();
    for (std::size_t counter = 0; counter < names.size(); ++counter) {
      const std::int64_t name = file_.string(names[counter]);
      for (std::size_t kernel = 0; kernel < counted_.size(); ++kernel) {
        table.add(counted_[kernel], name, counters_[kernel * names.size() + counter]);
      }
    }
  }

 private:
  // Returns its globalTaskId.
  std::int64_t add_task(std::string_view type, int stream, Interval time, const Execution* of,
                        std::uint32_t context = no_id) {
    const std::int64_t id = file_.next_id();
    tasks_.add(capture_.epoch_time(time.start), capture_.epoch_time(time.end), capture_.device(),
               of == nullptr ? -1 : capture_.connection_of(*of), id, capture_.database_process(),
               file_.string(type), context, stream, of == nullptr ? 0 : of->serial % task_ids,
               no_id);
    return id;
  }

  void write_kernel(const Execution& execution, double clock_share) {
    const Kernel& kernel = *execution.operation->kernel;
    const std::int64_t id = add_task(kernel.core, compute_stream, execution.device, &execution);
    const auto shapes = [&](const std::string& pattern) {
      return file_.string(fmt::format(R"("{}")", capture_.shapes(pattern, execution)));
    };
    kernels_.add(file_.string(device_name(execution)), id, blocks_of(capture_, kernel), 0,
                 file_.string(kernel.core), file_.string(kernel.type),
                 file_.string(for_each_input(kernel, "FORMAT_ND")),
                 file_.string(for_each_input(kernel, "DT_BF16")), shapes(kernel.input_shapes),
                 file_.string(kernel.output_format), file_.string(kernel.output_type),
                 shapes(kernel.output_shape), file_.string("dynamic"), file_.string("NO"));
    const auto [cube, vector] = work_of(capture_, execution, clock_share);
    counted_.push_back(id);
    count(cube, cube_pipes);
    count(vector, vector_pipes);
  }

  void count(const std::optional<CoreWork>& work, int pipes) {
    if (!work) return counters_.resize(counters_.size() + 3 + 2 * static_cast<std::size_t>(pipes));
    counters_.push_back(static_cast<double>(work->busy));
    counters_.push_back(static_cast<double>(work->cycles));
    for (const auto& [time, share] : work->pipes) {
      counters_.insert(counters_.end(), {static_cast<double>(time), share});
    }
    counters_.push_back(cache_miss_rate);
  }

  void write_collective(const Execution& execution) {
    const Operation& operation = *execution.operation;
    if (execution.is_kernel()) write_driver(execution);
    const std::int64_t id = file_.next_id();
    file_
        .table("COMMUNICATION_OP",
               "opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER, "
               "groupName INTEGER, opId INTEGER PRIMARY KEY, dataType INTEGER, algType INTEGER, "
               "count NUMERIC, opType INTEGER")
        .add(file_.string(communication_name(execution)),
             capture_.epoch_time(execution.exchange.start),
             capture_.epoch_time(execution.exchange.end), capture_.connection_of(execution),
             file_.string(execution.group->id), id, bfloat16, file_.string("MESH-RING"),
             operation.bytes / 2,
             file_.string(fmt::format("hcom_{}_", operation.collective->name)));
    DatabaseTable& transfers = file_.table(
        "COMMUNICATION_TASK_INFO",
        "globalTaskId INTEGER, taskType INTEGER, planeId INTEGER, rdmaType INTEGER, "
        "srcRank INTEGER, dstRank INTEGER, transportType INTEGER, size INTEGER, linkType INTEGER, "
        "opId INTEGER, isMaster INTEGER");
    std::uint32_t context = 0;
    for (const CollectiveStep& step : steps_of(capture_, execution)) {
      const StoredStep& stored = stored_steps.at(static_cast<std::size_t>(step.kind));
      const std::int64_t task =
          add_task("FFTS_PLUS", stream_of(operation.role), step.time, &execution, context++);
      transfers.add(task, file_.string(stored.task), step.plane, int{stored.rdma},
                    execution.group->position_of(capture_.rank()), step.peer, int{stored.transport},
                    step.bytes, int{stored.link}, id, step.plane == 0 ? 1 : 0);
    }
  }

  void write_driver(const Execution& fused) {
    const std::int64_t type = file_.string(driver_type(*fused.operation->kernel));
    const std::int64_t task = add_task(ai_cpu, driver_stream, fused.exchange, &fused);
    file_
        .table("COMMUNICATION_SCHEDULE_TASK_INFO",
               "name INTEGER, globalTaskId INTEGER PRIMARY KEY, taskType INTEGER, opType INTEGER")
        .add(type, task, file_.string(ai_cpu), type);
  }

  void add_call(ApiLevel level, std::string_view name, int thread, Interval time,
                std::int64_t connection) {
    calls_.add(capture_.epoch_time(time.start), capture_.epoch_time(time.end), int{level},
               capture_.global_thread(thread), connection, file_.string(name));
  }

  void write_calls(const Execution& execution) {
    const auto [in_function, in_node] = calls_of(execution);
    const int thread = capture_.launch_thread();
    if (const Kernel* kernel = execution.operation->kernel) {
      add_call(acl_api, fmt::format("aclnn{}", kernel->type), thread, in_function, -1);
    }
    add_call(node_api, "launch", thread, in_node, capture_.connection_of(execution));
  }

  void write_activity(const HostActivity& activity) {
    const int thread = capture_.main_thread();
    if (activity.hindrance == Hindrance::synchronization) {
      add_call(acl_api, name_of(activity.hindrance), thread, activity.time, -1);
    } else if (activity.hindrance == Hindrance::collection) {
      file_.table("GC_RECORD", "startNs INTEGER, endNs INTEGER, globalTid INTEGER")
          .add(capture_.epoch_time(activity.time.start), capture_.epoch_time(activity.time.end),
               capture_.global_thread(thread));
    }
  }

  const Capture& capture_;
  DatabaseFile& file_ = *capture_.database();
  DatabaseTable& tasks_ =
      file_.table("TASK",
                  "startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER, "
                  "globalTaskId INTEGER, globalPid INTEGER, taskType INTEGER, contextId INTEGER, "
                  "streamId INTEGER, taskId INTEGER, modelId INTEGER");
  DatabaseTable& kernels_ = file_.table(
      "COMPUTE_TASK_INFO",
      "name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER, mixBlockDim INTEGER, "
      "taskType INTEGER, opType INTEGER, inputFormats INTEGER, inputDataTypes INTEGER, "
      "inputShapes INTEGER, outputFormats INTEGER, outputDataTypes INTEGER, outputShapes INTEGER, "
      "opState INTEGER, hf32Eligible INTEGER");
  DatabaseTable& calls_ = file_.table("CANN_API",
                                      "startNs INTEGER, endNs INTEGER, type INTEGER, "
                                      "globalTid INTEGER, connectionId INTEGER, name INTEGER");
  Nanoseconds end_ = 0;
  std::vector<std::int64_t> counted_;  // Kernels.
  std::vector<double> counters_;       // Kernel by kernel.
};

class DatabaseStepWriter final : public Writer {
 public:
  explicit DatabaseStepWriter(const Capture& capture) : capture_(capture) {}

  void write(const Step& step) override {
    capture_.database()
        ->table("STEP_TIME", "id INTEGER, startNs INTEGER, endNs INTEGER")
        .add(step.number, capture_.epoch_time(step.marker.start),
             capture_.epoch_time(step.marker.end));
  }

  void finish() override {}

 private:
  const Capture& capture_;
};

}  // namespace

void write_database_header(const Capture& capture) {
  DatabaseFile& file = *capture.database();
  file.table("META_DATA", "name TEXT, value TEXT")
      .add(std::string_view("SCHEMA_VERSION"), std::string_view("1.2.0"));
  const std::string host = capture.job().layout().host_name(capture.rank());
  file.table("HOST_INFO", "hostUid TEXT, hostName TEXT")
      .add(std::string_view(host), std::string_view(host));
  write_enumeration(file, "ENUM_API_TYPE", {{acl_api, "acl"}, {node_api, "node"}});
  write_enumeration(file, "ENUM_HCCL_DATA_TYPE", {{bfloat16, "BFP16"}});
  write_enumeration(file, "ENUM_HCCL_TRANSPORT_TYPE",
                    {{by_sdma, "SDMA"}, {by_rdma, "RDMA"}, {by_local, "LOCAL"}});
  write_enumeration(file, "ENUM_HCCL_LINK_TYPE",
                    {{over_chip, "ON_CHIP"}, {over_hccs, "HCCS"}, {over_roce, "ROCE"}});
  write_enumeration(file, "ENUM_HCCL_RDMA_TYPE",
                    {{sends_notify, "RDMA_SEND_NOTIFY"},
                     {sends_payload, "RDMA_SEND_PAYLOAD"},
                     {sends_nothing, "INVALID_TYPE"}});
}

std::unique_ptr<Writer> open_database_tasks(const Capture& capture) {
  return std::make_unique<DatabaseTaskWriter>(capture);
}

std::unique_ptr<Writer> open_database_steps(const Capture& capture) {
  return std::make_unique<DatabaseStepWriter>(capture);
}

}  // namespace tracemill::synth
