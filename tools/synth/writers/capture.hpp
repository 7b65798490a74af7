#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tools/synth/job.hpp"
#include "tools/synth/output_file.hpp"
#include "tools/synth/step.hpp"

namespace tracemill::synth {

constexpr int compute_stream = 2;
constexpr int driver_stream = 20;
// Task ids wrap around at this.
constexpr std::int64_t task_ids = 65536;
// What msprof writes for a number that it does not have.
constexpr std::uint32_t no_id = 4294967295;

// Each of a rank's groups has its own.
constexpr int stream_of(Role role) {
  return compute_stream + 1 + static_cast<int>(role);
}

// A true time as a device's counter shows it.
constexpr std::int64_t device_ticks(Nanoseconds time) {
  constexpr Nanoseconds uptime = 6400 * second;
  return (uptime + time) / device_tick;
}

class DatabaseFile;

// What the files of one rank must agree on: paths, clocks, threads and names.
class Capture {
 public:
  // By Framework.
  static constexpr std::array<std::string_view, 2> suffixes = {"_ascend_ms", "_ascend_pt"};

  // `database` is the main one, if the export is not text.
  Capture(const Job& job, int rank, DatabaseFile* database = nullptr);

  const Job& job() const { return job_; }
  const Options& options() const { return job_.options(); }
  int rank() const { return rank_; }
  int device() const { return job_.layout().device_of(rank_); }
  // Without `--chip`, one that lends its cores and its clock and nothing else.
  const Chip& chip() const { return options().chip != nullptr ? *options().chip : ascend_910b2; }
  std::string name() const;

  std::string path(std::string_view file) const;
  std::string framework_path(std::string_view file) const;
  // The file `<stem>_<rank>.<extension>` of the framework.
  std::string framework_path(std::string_view stem, std::string_view extension) const;
  std::string msprof_path(std::string_view file) const;
  std::string export_path(std::string_view stem, std::string_view extension = "csv") const;
  std::string analysed_path(std::string_view file) const;

  // A true time as this host's clock and counter show it.
  Nanoseconds epoch_time(Nanoseconds time) const { return epoch_ + time; }
  Microseconds timestamp(Nanoseconds time) const { return {epoch_time(time)}; }
  std::int64_t ticks(Nanoseconds time) const;

  int process() const { return process_of(rank_); }
  int main_thread() const { return process(); }
  int launch_thread() const { return process() + 3; }
  int dataset_thread() const { return process() + 5; }
  // PyTorch runs the backward pass on a thread of its own.
  int caller_of(const Operation& operation) const {
    return process() + (is_torch() && operation.phase == Phase::backward ? 1 : 0);
  }

  DatabaseFile* database() const { return database_; }
  std::string database_path() const;
  // The process that the database is of, which may drive all of the host's devices.
  int database_process() const;
  std::int64_t global_thread(int thread) const {
    return (std::int64_t{database_process()} << 32) + thread;
  }
  // What ties a launch to its tasks in the database.
  std::int64_t connection_of(const Execution& execution) const;

  bool is_torch() const { return options().framework == Framework::torch; }
  // Whether CANN says "Communication" where it used to say "HCCL".
  bool recent_cann() const { return options().version == Version::v2_7; }

  // One of a kernel's lists of shapes, for this call.
  std::string shapes(const std::string& pattern, const Execution& execution) const;

  // For values that need only look varied: a number in [0, limit).
  int decoration(std::int64_t key, int limit) const;

 private:
  static int process_of(int rank);

  const Job& job_;
  int rank_;
  DatabaseFile* database_;
  Nanoseconds epoch_;
  std::string started_;
};

// When the host is in CANN for a launch: in the operator's function, and within that in its node.
struct LaunchCalls {
  Interval function;
  Interval node;
};
LaunchCalls calls_of(const Execution& execution);

// `text` once for each input of the kernel.
std::string for_each_input(const Kernel& kernel, std::string_view text);

// HCCL's name for it, such as `hcom_allReduce__586_3_1` or `MatmulAllReduceAicpu_586_3_1`.
std::string communication_name(const Execution& execution);
// The AI CPU kernel that runs beside a fused one, and drives its communication.
std::string driver_type(const Kernel& fused);
// A kernel's name or, for anything else, HCCL's.
std::string device_name(const Execution& execution);

}  // namespace tracemill::synth
