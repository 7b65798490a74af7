// All that the shared stages know of the framework that a capture comes from.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "stages/captures/torch_files.hpp"
#include "stages/database/files.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/text.hpp"

namespace tracemill::timeline {

/// The pid of a layer that takes that of the profiled process.
constexpr std::int64_t pid_of_process = -1;

struct LayerStyle {
  std::string_view name;
  std::int64_t pid;  // unless the export uses it; see LayerPids
  std::int64_t sort_index;
  std::string_view label;
};

struct FlowStyle {
  std::string_view name;
  std::string_view category;
};

/// Which host event launched the slice that a HostToDevice flow leads to. See LaunchFinder.
enum class LaunchRule {
  named_event,      // the outermost with one of `launch_words` that holds the flow's start
  queued_operator,  // the innermost operator there, or where the task was enqueued
};

/// Where a step's window opens, unless the window before it is still open.
enum class WindowStart {
  marker,
  first_launched_slice,  // so a marker in which nothing is launched is no step
};

/// Moves the starts of a capture's windows to where WindowStart::marker puts them. The diagnosis
/// needs that, or the time for which the device awaits a step's first launch would be in no step.
inline void open_at_markers(std::span<StepWindow> steps) {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Nanoseconds start = steps[index].marker_start;
    steps[index].start = index == 0 ? start : std::max(start, steps[index - 1].end);
  }
}

/// What Free, Stage, Bubble and Preparing mean. See docs/timeline.md and docs/from-torch.md.
enum class BreakdownRule { clipped_to_window, whole_slices };

/// How the frameworks' result files differ.
struct FileStyle {
  std::string_view step_column;  // of kernel_details.csv
  bool has_device_column = false;
  bool prefixes_kernel_with_launch = false;
  bool level0_has_only_basics = false;
  bool quotes_durations = false;
  /// Whether the one step of a capture without markers is called 0, rather than nothing.
  bool numbers_unmarked_step = false;
  /// Whether a matrix has `bottom2` and `bottom3` even for a link with fewer records.
  bool repeats_slowest_pick = false;
  /// What ends the type in the name of a communication operator of no known type, if anything.
  std::string_view unknown_type_end;
  bool has_communication_at_level_none = false;
  bool has_module_memory_in_megabytes = false;
  /// The component in memory_record.csv that sums the framework's pool and the graph engine's.
  std::string_view memory_sum;

  bool leaves_unnumbered(const StepWindow& step) const {
    return !step.marked && !numbers_unmarked_step;
  }
};

/// An empty text stands for something that the framework does not have.
struct Framework {
  LayerStyle layer;
  bool has_scope_layer = false;

  LaunchRule launch_rule = LaunchRule::named_event;
  WindowStart window_start = WindowStart::marker;
  BreakdownRule breakdown_rule = BreakdownRule::clipped_to_window;

  // What a host event's name holds, if it is one of these.
  std::array<std::string_view, 2> launch_words;
  std::string_view mstx_word;
  std::string_view step_word;  // the step's number follows

  /// Without one, every host event is an operator.
  std::string_view operator_category;
  std::string_view stack_category;
  // The two ends of a queued task, whose slices have its id as their `flow_id`.
  std::string_view enqueue_category;
  std::string_view dequeue_category;

  /// The whole name of a host range that only starts a flow.
  std::string_view flow_range;
  /// The arg in which a slice gains the name of its launch.
  std::string_view launch_arg;
  /// The flows between host events that the layer leaves to the assembler.
  FlowStyle to_self;
  FlowStyle to_npu;
  FlowStyle to_mstx;

  FileStyle files;

  bool is_launch(std::string_view name) const {
    return std::ranges::any_of(launch_words, [name](auto word) { return contains(name, word); });
  }
  bool is_mstx(std::string_view name) const {
    return !mstx_word.empty() && contains(name, mstx_word);
  }
  bool is_operator(const Event& event) const {
    return operator_category.empty() || event.category == operator_category;
  }
};

inline constexpr Framework mindspore{.layer = {"MindSpore", 1, 1, "CPU"},
                                     .has_scope_layer = true,
                                     .launch_words = {"KernelLaunch", "LaunchTask"},
                                     .mstx_word = "Mstx",
                                     .step_word = "ProfilerStep#",
                                     .stack_category = "python_function",
                                     .flow_range = "flow",
                                     .launch_arg = "mindspore_op",
                                     .to_self = {"mindspore_to_self", "async_mindspore"},
                                     .to_npu = {"mindspore_to_npu", "async_npu"},
                                     .to_mstx = {"mindspore_to_mstx", "MsTx"},
                                     .files = {.step_column = "Step ID",
                                               .prefixes_kernel_with_launch = true,
                                               .quotes_durations = true,
                                               .numbers_unmarked_step = true,
                                               .repeats_slowest_pick = true,
                                               .has_communication_at_level_none = true,
                                               .memory_sum = "MindSpore+GE"}};

inline constexpr Framework torch_npu{.layer = {"Python", pid_of_process, 0, "CPU"},
                                     .launch_rule = LaunchRule::queued_operator,
                                     .window_start = WindowStart::first_launched_slice,
                                     .breakdown_rule = BreakdownRule::whole_slices,
                                     .step_word = "ProfilerStep#",
                                     .operator_category = "cpu_op",
                                     .stack_category = "python_function",
                                     .enqueue_category = "enqueue",
                                     .dequeue_category = "dequeue",
                                     .to_npu = {"torch_to_npu", "async_npu"},
                                     .files = {.step_column = "Step Id",
                                               .has_device_column = true,
                                               .level0_has_only_basics = true,
                                               .unknown_type_end = "__",
                                               .has_module_memory_in_megabytes = true,
                                               .memory_sum = "PTA+GE"}};

/// For a database that holds the whole timeline, with its launches in flows of this category.
constexpr Framework in_database(std::string_view launch_category) {
  Framework framework = mindspore;
  framework.to_npu.category = launch_category;
  framework.files.prefixes_kernel_with_launch = false;
  return framework;
}

inline constexpr Framework torch_database = in_database(torch_npu.to_npu.category);
inline constexpr Framework cann_database = in_database("HostToDevice");

/// A trace that torch_npu analysed is read like MindSpore's: it has the same step markers and the
/// same category of flows to the device.
inline const Framework& framework_of(const Capture& capture) {
  if (database::has_whole_timeline(capture)) {
    return database::launches_from_cann(capture) ? cann_database : torch_database;
  }
  return is_from_torch(capture) ? torch_npu : mindspore;
}

}  // namespace tracemill::timeline
