// Each stage of this folder, declared in the file of its name.
#pragma once

namespace tracemill {
class Registry;
}

namespace tracemill::timeline {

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

void register_trace_viewer(Registry& registry);
void register_step_trace_time_viewer(Registry& registry);
void register_dataset_viewer(Registry& registry);
void register_operator_details_viewer(Registry& registry);

}  // namespace tracemill::timeline
