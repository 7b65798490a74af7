// The files of a capture that torch_npu recorded and did not analyse.
#pragma once

#include <string_view>

#include "tracemill/capture.hpp"

namespace tracemill {

namespace role {

constexpr const char* torch_op_range = "torch_op_range";
constexpr const char* torch_op_mark = "torch_op_mark";
constexpr const char* torch_memory_usage = "torch_memory_usage";
constexpr const char* torch_gc_record = "torch_gc_record";
constexpr const char* torch_python_calls = "torch_python_calls";
constexpr const char* torch_python_names = "torch_python_names";

// Tables of msprof's export that have a role only in such a capture.
constexpr const char* task_time = "task_time";
constexpr const char* soc_pmu = "soc_pmu";
constexpr const char* graph_operator_memory = "graph_operator_memory";

}  // namespace role

constexpr std::string_view framework_attribute = "framework";
constexpr std::string_view torch_framework = "torch_npu";

/// False once torch_npu has analysed it: its results are then carried over like any others.
inline bool is_from_torch(const Capture& capture) {
  return capture.attribute(framework_attribute) == torch_framework;
}

constexpr ProblemKind torch_file_undecoded{"torch_file_undecoded", Severity::note};
constexpr std::string_view torch_analyse_advice =
    "to have it in the results, run torch_npu.profiler.profiler.analyse on the capture first";

}  // namespace tracemill
