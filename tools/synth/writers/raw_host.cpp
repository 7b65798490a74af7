// What CANN records on the host: its calls, the tasks that they launch, and what those are.
#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <span>
#include <stdexcept>

#include "tools/synth/writers/core_work.hpp"
#include "tools/synth/writers/raw_file.hpp"
#include "tools/synth/writers/raw_tasks.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

enum CallLevel { acl_level = 20000, node_level = 10000, hccl_level = 5500, runtime_level = 5000 };

struct RecordKind {
  CallLevel level;
  std::uint32_t number;
  std::string_view name;
};

constexpr RecordKind node_launch{node_level, 5, "launch"};
constexpr RecordKind master_thread{hccl_level, 65537, "master"};
constexpr RecordKind cube_task{runtime_level, 0, "KERNEL_AICORE"};
constexpr RecordKind cpu_task{runtime_level, 1, "KERNEL_AICPU"};
constexpr RecordKind divided_task{runtime_level, 52, "FFTS_PLUS"};
constexpr RecordKind vector_task{runtime_level, 66, "KERNEL_AIVEC"};
constexpr RecordKind flip_task{runtime_level, 98, "FLIP_TASK"};

constexpr std::uint32_t acl_operator = 1 << 16;
constexpr std::uint32_t acl_runtime = 3 << 16;

// CANN's number for a core, a tensor's type or a tensor's format.
std::uint32_t code_of(std::string_view name) {
  static const std::map<std::string_view, std::uint32_t> codes = {
      {cube_core, 0},         {ai_cpu, 1},          {vector_core, 2}, {mixed_cube_core, 4},
      {mixed_vector_core, 5}, {"COMMUNICATION", 9}, {"FLOAT16", 1},   {"DT_BF16", 27},
      {"FORMAT_ND", 2},       {"FRACTAL_NZ", 29}};
  const auto found = codes.find(name);
  if (found == codes.end()) throw std::logic_error(fmt::format("{} has no raw form", name));
  return found->second;
}

const RecordKind& task_kind(const Kernel& kernel) {
  if (is_mixed(kernel)) return divided_task;
  if (kernel.core == ai_cpu) return cpu_task;
  return kernel.core == cube_core ? cube_task : vector_task;
}

// The side, the format, the type and eight dimensions.
using RawTensor = std::array<std::uint32_t, 11>;

// `shapes` is like "32,1024;1024", and `blank` has all but the dimensions.
void add_tensors(std::string_view shapes, const RawTensor& blank, std::vector<RawTensor>& tensors) {
  constexpr std::size_t first_dimension = 3;
  tensors.push_back(blank);
  std::size_t field = first_dimension;
  for (const char *at = shapes.data(), *const end = at + shapes.size(); at != end;) {
    if (*at == ';') {
      tensors.push_back(blank);
      field = first_dimension;
    }
    const bool is_digit = *at >= '0' && *at <= '9';
    at = is_digit ? std::from_chars(at, end, tensors.back().at(field++)).ptr : at + 1;
  }
}

struct StepCodes {
  std::string_view name;
  std::uint32_t link;
  std::uint32_t transport;
};

StepCodes codes_of(CollectiveStep::Kind kind) {
  using enum CollectiveStep::Kind;
  enum Link : std::uint32_t { on_chip = 0, hccs = 1, roce = 3 };
  enum Transport : std::uint32_t { sdma = 0, rdma = 1, local = 2 };
  if (kind == payload || kind == rdma_notice) return {"RDMASend", roce, rdma};
  if (kind == copy || kind == local_copy) return {"Memcpy", kind == copy ? hccs : on_chip, sdma};
  return {kind == wait ? "Notify_Wait" : "Notify_Record", no_id, local};
}

class RawHostWriter final : public Writer {
 public:
  explicit RawHostWriter(const Capture& capture) : capture_(capture) {
    for (const RecordKind& kind :
         {node_launch, master_thread, cube_task, cpu_task, divided_task, vector_task, flip_task}) {
      declare(kind);
    }
  }

  void write(const Step& step) override {
    for (const HostActivity& activity : step.activities) {
      if (activity.hindrance != Hindrance::synchronization) continue;
      write_call(function(acl_runtime, std::string(name_of(activity.hindrance))), activity.time, 0,
                 capture_.main_thread());
    }
    for (const Execution& execution : step.executions) write_launch(execution);
    end_ = step.window.end;
  }

  void finish() override {
    for (SlicedFile* file : {&calls_, &tracks_, &nodes_, &operators_, &tensors_, &contexts_,
                             &steps_, &texts_, &types_}) {
      file->close();
    }
    write_file(capture_.msprof_path("host/end_info"),
               fmt::format(R"({{"collectionTimeEnd": "{}"}})",
                           capture_.epoch_time(end_) / microsecond + 1));
  }

 private:
  SlicedFile series(std::string_view name) const {
    return SlicedFile(capture_.msprof_path(fmt::format("host/data/{}", name)));
  }

  void declare(const RecordKind& kind) {
    types_.write(fmt::format("{}_{}:{}\n", static_cast<int>(kind.level), kind.number, kind.name));
  }

  RecordKind function(std::uint32_t family, const std::string& name) {
    const auto [entry, is_new] = functions_.try_emplace(name, family + functions_.size());
    const RecordKind kind{acl_level, entry->second, entry->first};
    if (is_new) declare(kind);
    return kind;
  }

  std::uint64_t hash(std::string_view text) {
    if (const auto found = hashes_.find(text); found != hashes_.end()) return found->second;
    constexpr std::uint64_t scatter = 0x9E37'79B9'7F4A'7C15;  // Odd, so no two are alike.
    const std::uint64_t key = (hashes_.size() + 1) * scatter;
    texts_.write(fmt::format("{}:{}\n", key, text));
    return hashes_.emplace(text, key).first->second;
  }

  // What all but calls start with. A description is stamped with the end of the node's call.
  RawRecord stamped(std::size_t size, CallLevel level) const {
    RawRecord record(size);
    record.u16(0, magic).u16(2, level).u32(8, capture_.launch_thread()).u64(16, stamp_);
    return record;
  }

  void write_call(const RecordKind& kind, Interval time, std::uint64_t item, int thread) {
    RawRecord call(40);
    call.u16(0, magic).u16(2, kind.level).u32(4, kind.number).u32(8, thread);
    call.u64(16, capture_.ticks(time.start)).u64(24, capture_.ticks(time.end));
    calls_.write(call.u64(32, item));
  }

  void write_track(const RecordKind& kind, TaskId id, std::int64_t stamp) {
    RawRecord track = stamped(compact, runtime_level);
    track.u64(16, stamp).u16(24, capture_.device()).u16(26, id.stream).u16(28, id.task);
    tracks_.write(track.u16(30, id.flips).u64(32, kind.number));
  }

  void write_launch(const Execution& execution) {
    const Operation& operation = *execution.operation;
    const Kernel* const kernel = operation.kernel;
    const auto [function_time, node_time] = calls_of(execution);
    const int thread = capture_.launch_thread();
    const std::uint64_t name = kernel != nullptr
                                   ? hash(operation.device_name)
                                   : hash(fmt::format("hcom_{}_", operation.collective->name));
    stamp_ = capture_.ticks(node_time.end);

    const TaskId id = numbers_.next(execution);
    if (id.follows_flip) {
      write_track(flip_task, {id.stream, 0, id.flips, false}, capture_.ticks(node_time.start));
    }
    write_track(kernel != nullptr ? task_kind(*kernel) : divided_task, id, stamp_);
    write_call(node_launch, node_time, name, thread);
    if (kernel != nullptr) {
      write_call(function(acl_operator, fmt::format("aclnn{}", kernel->type)), function_time, 0,
                 thread);
      describe_kernel(execution, name);
    } else {
      write_call(master_thread, {node_time.start + tick, node_time.end}, name, thread);
      describe_collective(execution, name);
    }
  }

  void describe_kernel(const Execution& execution, std::uint64_t name) {
    const Kernel& kernel = *execution.operation->kernel;
    RawRecord node = stamped(compact, node_level);
    node.u64(24, name).u32(32, code_of(kernel.core)).u64(36, hash(kernel.type));
    nodes_.write(node.u16(44, blocks_of(capture_, kernel)).u16(46, mix_ratio(kernel)));
    if (is_mixed(kernel)) contexts_.write(stamped(additional, node_level).u64(24, name).u32(32, 1));

    std::vector<RawTensor> tensors;
    add_tensors(capture_.shapes(kernel.input_shapes, execution),
                {0, code_of("FORMAT_ND"), code_of("DT_BF16")}, tensors);
    add_tensors(capture_.shapes(kernel.output_shape, execution),
                {1, code_of(kernel.output_format), code_of(kernel.output_type)}, tensors);
    constexpr std::size_t tensors_per_record = 5;
    for (std::span<const RawTensor> left = tensors; !left.empty();) {
      const std::size_t count = std::min(left.size(), tensors_per_record);
      RawRecord record = stamped(additional, node_level);
      record.u64(24, name).u32(32, count);
      std::size_t at = 32;
      for (const RawTensor& tensor : left.first(count)) {
        for (const std::uint32_t field : tensor) record.u32(at += 4, field);
      }
      tensors_.write(record);
      left = left.subspan(count);
    }
  }

  void describe_collective(const Execution& execution, std::uint64_t name) {
    constexpr int bfp16 = 11;
    const Group& group = *execution.group;
    nodes_.write(
        stamped(compact, node_level).u64(24, name).u32(32, code_of("COMMUNICATION")).u64(36, name));
    RawRecord summary = stamped(compact, node_level);
    summary.u8(25, bfp16).u64(26, hash("MESH-RING")).u64(34, execution.operation->bytes / 2);
    operators_.write(summary.u64(42, group.hash));

    std::uint32_t context = 0;
    for (const CollectiveStep& step : steps_of(capture_, execution)) {
      const StepCodes codes = codes_of(step.kind);
      RawRecord record = stamped(additional, hccl_level);
      record.u64(24, hash(codes.name)).u64(40, group.hash);
      record.u32(48, group.position_of(capture_.rank())).u32(52, step.peer).u32(56, group.size());
      record.u32(64, step.plane).u32(68, context++).u64(72, execution.sequence);
      record.u64(112, step.bytes).u32(124, no_id).u32(128, codes.link).u32(132, codes.transport);
      steps_.write(record.u32(136, step.kind == CollectiveStep::Kind::payload ? 1 : 0));
    }
    contexts_.write(stamped(additional, hccl_level).u64(24, name).u32(32, 2).u32(40, context - 1));
  }

  static constexpr std::uint16_t magic = 0x5A5A;
  static constexpr std::size_t compact = 64;
  static constexpr std::size_t additional = 256;

  const Capture& capture_;
  SlicedFile calls_ = series("aging.api_event.data");
  SlicedFile tracks_ = series("aging.compact.task_track");
  SlicedFile nodes_ = series("aging.compact.node_basic_info");
  SlicedFile operators_ = series("aging.compact.hccl_op_info");
  SlicedFile tensors_ = series("aging.additional.tensor_info");
  SlicedFile contexts_ = series("aging.additional.context_id_info");
  SlicedFile steps_ = series("aging.additional.hccl_info");
  SlicedFile texts_ = series("unaging.additional.hash_dic");
  SlicedFile types_ = series("unaging.additional.type_info_dic");
  std::map<std::string, std::uint64_t, std::less<>> hashes_;
  std::map<std::string, std::uint32_t> functions_;
  TaskNumbers numbers_;
  std::int64_t stamp_ = 0;
  Nanoseconds end_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_raw_host(const Capture& capture) {
  return std::make_unique<RawHostWriter>(capture);
}

}  // namespace tracemill::synth
