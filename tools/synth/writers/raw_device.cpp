// What the device records: when each task starts and ends, its counters, and the cores' clock.
#include <cmath>

#include "tools/synth/writers/core_work.hpp"
#include "tools/synth/writers/raw_file.hpp"
#include "tools/synth/writers/raw_tasks.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

// A kind of start is followed by that of its end.
enum DeviceRecord { task_start = 0, subtask_start = 34, task_counters = 40, block_counters = 41 };
enum QueueEntry { core_entry = 0, cpu_entry = 1, vector_entry = 2 };
enum CounterFamily { cube_family = 0, vector_family = 1, subtask_family = 4 };

int subtask_type(const Kernel& mixed) {
  return mixed.core == mixed_cube_core ? 6 : 7;
}

int subtask_type(CollectiveStep::Kind kind) {
  using enum CollectiveStep::Kind;
  enum { notify_wait = 3, notify_record = 4, write_value = 5, sdma = 8 };
  if (kind == copy || kind == local_copy) return sdma;
  if (kind == payload || kind == rdma_notice) return write_value;
  return kind == wait ? notify_wait : notify_record;
}

QueueEntry entry_of(const Execution& execution) {
  if (!execution.is_kernel()) return core_entry;
  const std::string_view core = execution.operation->kernel->core;
  if (core == ai_cpu) return cpu_entry;
  return core == vector_core ? vector_entry : core_entry;
}

RawRecord task_record(std::size_t size, int kind, TaskId id, int entry = 0) {
  constexpr std::uint16_t magic = 0x6BD3;
  RawRecord record(size);
  record.u16(0, entry << 10 | kind).u16(2, magic).u16(4, id.stream).u16(6, id.task);
  return record;
}

// One of `parts` equal parts of the work, in the order of the events that sample.json lists.
void put_counters(RawRecord& record, const CoreWork& work, int parts) {
  constexpr std::array cube_slots = {0, 2, 3, 4, 5};
  constexpr std::array vector_slots = {0, 2, 4, 5};
  constexpr int cache_requests = 1000;
  const auto put = [&record](int slot, double count) {
    record.u64(48 + 8 * slot, std::llround(count));
  };
  const std::int64_t cycles = work.cycles / parts;
  record.u64(32, cycles);
  for (std::size_t pipe = 0; pipe < work.pipes.size(); ++pipe) {
    put(work.pipes.size() == cube_slots.size() ? cube_slots.at(pipe) : vector_slots.at(pipe),
        work.pipes[pipe].share * static_cast<double>(cycles));
  }
  put(6, cache_requests);
  put(7, cache_requests * cache_miss_rate);
}

class RawDeviceWriter final : public Writer {
 public:
  explicit RawDeviceWriter(const Capture& capture) : capture_(capture) {}

  void write(const Step& step) override {
    const std::int64_t megahertz = scaled(capture_.chip().megahertz, step.clock_share);
    if (std::exchange(megahertz_, megahertz) != megahertz) {
      frequencies_.write(
          RawRecord(888).u32(0, 1).u64(8, device_ticks(step.window.start)).u32(16, megahertz));
    }
    for (const Execution& execution : step.executions) {
      const TaskId id = numbers_.next(execution);
      if (id.follows_flip) write_flip(id, execution.device.start);
      const auto mark = [&](int kind, Nanoseconds time) {
        marks_.write(task_record(64, kind, id, entry_of(execution)).u64(8, device_ticks(time)));
      };
      mark(task_start, execution.device.start);
      execution.is_kernel() ? write_kernel(execution, id, step.clock_share)
                            : write_collective(execution, id);
      mark(task_start + 1, execution.device.end);
    }
  }

  void finish() override {
    for (SlicedFile* file : {&marks_, &counters_, &scheduler_, &frequencies_}) file->close();
  }

 private:
  SlicedFile series(std::string_view name) const {
    return SlicedFile(
        capture_.msprof_path(fmt::format("device_{0}/data/{1}.data.{0}", capture_.device(), name)));
  }

  void write_flip(TaskId id, Nanoseconds next_start) {
    constexpr int flip = 14;
    scheduler_.write(
        RawRecord(40).u8(1, flip).u64(8, device_ticks(next_start) - 1).u16(16, id.stream));
  }

  void write_subtask(TaskId id, int context, int type, Interval time) {
    const auto mark = [&](int kind, Nanoseconds at) {
      marks_.write(
          task_record(64, kind, id).u64(8, device_ticks(at)).u8(16, type).u16(18, context));
    };
    mark(subtask_start, time.start);
    mark(subtask_start + 1, time.end);
  }

  void write_collective(const Execution& execution, TaskId id) {
    int context = 0;
    for (const CollectiveStep& step : steps_of(capture_, execution)) {
      write_subtask(id, context++, subtask_type(step.kind), step.time);
    }
  }

  // A mixed kernel's vector cores are counted block by block.
  void write_kernel(const Execution& execution, TaskId id, double clock_share) {
    const Kernel& kernel = *execution.operation->kernel;
    if (is_mixed(kernel)) write_subtask(id, 0, subtask_type(kernel), execution.device);
    const auto [cube, vector] = work_of(capture_, execution, clock_share);
    if (!cube && !vector) return;
    const std::int64_t end = device_ticks(execution.device.end);

    RawRecord whole = task_record(128, task_counters, id);
    if (is_mixed(kernel)) {
      whole.u8(16, subtask_type(kernel)).u16(20, subtask_family << 13);
    } else {
      whole.u16(20, (cube ? cube_family : vector_family) << 13);
    }
    put_counters(whole, cube ? *cube : *vector, 1);
    counters_.write(whole.u64(120, end));

    const int blocks = blocks_of(capture_, kernel) * mix_ratio(kernel);
    if (blocks == 0 || !vector) return;
    RawRecord block = task_record(128, block_counters, id);
    put_counters(block.u8(20, 1).u64(120, end), *vector, blocks);
    for (int count = 0; count < blocks; ++count) counters_.write(block);
  }

  const Capture& capture_;
  SlicedFile marks_ = series("stars_soc");
  SlicedFile counters_ = series("ffts_profile");
  SlicedFile scheduler_ = series("ts_track");
  SlicedFile frequencies_ = series("lpmFreqConv");
  TaskNumbers numbers_;
  std::int64_t megahertz_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_raw_device(const Capture& capture) {
  return std::make_unique<RawDeviceWriter>(capture);
}

}  // namespace tracemill::synth
