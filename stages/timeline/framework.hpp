// All that the timeline's stages know of the framework that a capture's host events come from.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "tracemill/capture.hpp"
#include "tracemill/text.hpp"

namespace tracemill::timeline {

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

struct Framework {
  LayerStyle layer;

  // What a host event's name holds, if it is one of these.
  std::array<std::string_view, 2> launch_words;
  std::string_view mstx_word;
  std::string_view step_word;  // the step's number follows

  /// The whole name of a host range that only starts a flow.
  std::string_view flow_range;
  std::string_view stack_category;
  /// The arg in which a slice gains the name of its launch.
  std::string_view launch_arg;
  FlowStyle to_self;
  FlowStyle to_npu;
  FlowStyle to_mstx;

  bool is_launch(std::string_view name) const {
    return std::ranges::any_of(launch_words, [name](auto word) { return contains(name, word); });
  }
};

inline constexpr Framework mindspore{.layer = {"MindSpore", 1, 1, "CPU"},
                                     .launch_words = {"KernelLaunch", "LaunchTask"},
                                     .mstx_word = "Mstx",
                                     .step_word = "ProfilerStep#",
                                     .flow_range = "flow",
                                     .stack_category = "python_function",
                                     .launch_arg = "mindspore_op",
                                     .to_self = {"mindspore_to_self", "async_mindspore"},
                                     .to_npu = {"mindspore_to_npu", "async_npu"},
                                     .to_mstx = {"mindspore_to_mstx", "MsTx"}};

/// Only MindSpore's host files are read. A trace that torch_npu analysed has the same step markers
/// and the same category of flows to the device.
inline const Framework& framework_of(const Capture& /*capture*/) {
  return mindspore;
}

}  // namespace tracemill::timeline
