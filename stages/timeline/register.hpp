#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace timeline {

void register_op_range_reader(Registry& registry);
void register_record_shapes_reader(Registry& registry);
void register_cpu_op_reader(Registry& registry);
void register_msprof_timeline_reader(Registry& registry);
void register_framework_timeline(Registry& registry);
void register_cpu_op_timeline(Registry& registry);
void register_msprof_timeline(Registry& registry);
void register_scope_timeline(Registry& registry);
void register_launch_linker(Registry& registry);
void register_step_windows(Registry& registry);
void register_step_breakdown(Registry& registry);
void register_timeline_assembler(Registry& registry);
void register_trace_writer(Registry& registry);
void register_step_trace_time_writer(Registry& registry);
void register_dataset_writer(Registry& registry);
void register_operator_details_writer(Registry& registry);

}  // namespace timeline

inline void register_timeline_stages(Registry& registry) {
  timeline::register_op_range_reader(registry);
  timeline::register_record_shapes_reader(registry);
  timeline::register_cpu_op_reader(registry);
  timeline::register_msprof_timeline_reader(registry);
  timeline::register_framework_timeline(registry);
  timeline::register_cpu_op_timeline(registry);
  timeline::register_msprof_timeline(registry);
  timeline::register_scope_timeline(registry);
  timeline::register_launch_linker(registry);
  timeline::register_step_windows(registry);
  timeline::register_step_breakdown(registry);
  timeline::register_timeline_assembler(registry);
  timeline::register_trace_writer(registry);
  timeline::register_step_trace_time_writer(registry);
  timeline::register_dataset_writer(registry);
  timeline::register_operator_details_writer(registry);
}

}  // namespace tracemill
