// What discovery found out about an Ascend capture: the roles of its files, and its settings.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tracemill/capture.hpp"

namespace tracemill {

/// The values of InputFile::role. A capture has an export's files or analysed ones, never both.
namespace role {

// From msprof's export or from an analysed capture.
constexpr const char* timeline = "timeline";  // msprof_*.json or trace_view.json
constexpr const char* communication = "communication";
constexpr const char* communication_matrix = "communication_matrix";

// Tables that are carried over, from either. The analysed form of aicpu is data_preprocess.csv.
constexpr const char* op_statistic = "op_statistic";
constexpr const char* api_statistic = "api_statistic";
constexpr const char* npu_module_mem = "npu_module_mem";
constexpr const char* l2_cache = "l2_cache";
constexpr const char* static_op_mem = "static_op_mem";
constexpr const char* hbm = "hbm";
constexpr const char* nic = "nic";
constexpr const char* roce = "roce";
constexpr const char* pcie = "pcie";
constexpr const char* hccs = "hccs";
constexpr const char* aicpu = "aicpu";

// From msprof's export only.
constexpr const char* op_summary = "op_summary";
constexpr const char* step_trace = "step_trace";
constexpr const char* memory_record = "memory_record";
constexpr const char* npu_mem = "npu_mem";

// The host's clock.
constexpr const char* host_start_log = "host_start_log";
constexpr const char* start_info = "start_info";
constexpr const char* host_info = "host_info";

// From the framework. In an analysed capture these files have no role.
constexpr const char* op_range = "op_range";
constexpr const char* op_range_v25 = "op_range_v25";
constexpr const char* memory_usage = "memory_usage";
constexpr const char* record_shapes = "record_shapes";
constexpr const char* cpu_ops = "cpu_ops";
constexpr const char* cpu_memory_record = "cpu_memory_record";

// The input pipeline.
constexpr const char* minddata_pipeline = "minddata_pipeline";
constexpr const char* minddata_cpu = "minddata_cpu";
constexpr const char* minddata_device_queue = "minddata_device_queue";
constexpr const char* minddata_iterator = "minddata_iterator";

// Metadata.
constexpr const char* profiler_info = "profiler_info";
constexpr const char* profiler_metadata = "profiler_metadata";
constexpr const char* device_info = "device_info";

// From an analysed capture only.
constexpr const char* kernel_details = "kernel_details";
constexpr const char* step_trace_time = "step_trace_time";
constexpr const char* operator_memory = "operator_memory";
constexpr const char* analysed_memory_record = "analysed_memory_record";
/// Any other file in ASCEND_PROFILER_OUTPUT.
constexpr const char* analysed_other = "analysed_other";

}  // namespace role

/// The folder of a capture's results.
constexpr std::string_view results_folder = "ASCEND_PROFILER_OUTPUT";

enum class CaptureKind { mindspore, msprof, analysed, raw, loose };

/// Texts are empty, and numbers 0, where the capture does not say.
struct CaptureInfo {
  CaptureKind kind = CaptureKind::loose;
  /// The export has a file for each iteration, and its times count from boot.
  bool layout_2023 = false;
  /// There is a PROF_* folder, so host ticks need the clock files.
  bool has_prof_folder = false;
  /// The export's files also hold other devices' data. Readers keep only what belongs to
  /// Capture::device, and what belongs to no device.
  bool shares_export = false;

  std::string mindspore_version;  // "2.7.0"
  std::string jit_level;          // "O0" to "O2"
  std::string profiler_level;     // "LevelNone", or "Level0" to "Level2"
  std::optional<bool> is_set_schedule;

  int world_size = 0;
  int tensor_parallel_size = 0;
  int data_parallel_size = 0;
  int pipeline_parallel_size = 0;

  /// False if the version is unknown.
  bool mindspore_older_than(int major, int minor) const;
};

/// Parses the capture's attributes: call it once for a stage, not for each record.
CaptureInfo info_of(const Capture& capture);
/// Stores `info` as the capture's attributes.
void set_info(Capture& capture, const CaptureInfo& info);

/// What a capture may bring ready made. Stages ask for this rather than for its kind, so that a new
/// kind of capture changes none of them.
enum class Supply {
  results,         // the files of `results_folder`, which are carried over instead of written
  whole_timeline,  // a timeline that holds the host's layers and the launch flows already
  events,          // anything, of the host or the device, that a timeline can be made of
};

bool supplies(const Capture& capture, Supply supply);

// For Declaration::only_if.

template <Supply supply>
bool has(const Capture& capture) {
  return supplies(capture, supply);
}
template <Supply supply>
bool lacks(const Capture& capture) {
  return !supplies(capture, supply);
}

bool is_analysed(const Capture& capture);
bool is_not_analysed(const Capture& capture);

/// The iteration in a 2023 file's name, <name>_<device>_<model>_<iteration>.<extension>.
std::optional<int> iteration_of(const InputFile& file);

}  // namespace tracemill
