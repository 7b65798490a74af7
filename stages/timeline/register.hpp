#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace timeline {

void register_mindspore_readers(Registry& registry);
void register_cpu_op_reader(Registry& registry);
void register_msprof_timeline_reader(Registry& registry);
void register_host_layers(Registry& registry);
void register_msprof_timeline(Registry& registry);
void register_scope_timeline(Registry& registry);
void register_launch_linker(Registry& registry);
void register_step_windows(Registry& registry);
void register_step_breakdown(Registry& registry);
void register_timeline_assembler(Registry& registry);
void register_trace_writer(Registry& registry);
void register_table_writers(Registry& registry);

}  // namespace timeline

inline void register_timeline_stages(Registry& registry) {
  timeline::register_mindspore_readers(registry);
  timeline::register_cpu_op_reader(registry);
  timeline::register_msprof_timeline_reader(registry);
  timeline::register_host_layers(registry);
  timeline::register_msprof_timeline(registry);
  timeline::register_scope_timeline(registry);
  timeline::register_launch_linker(registry);
  timeline::register_step_windows(registry);
  timeline::register_step_breakdown(registry);
  timeline::register_timeline_assembler(registry);
  timeline::register_trace_writer(registry);
  timeline::register_table_writers(registry);
}

}  // namespace tracemill
