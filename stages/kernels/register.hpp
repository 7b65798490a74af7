#pragma once

namespace tracemill {

class Registry;

void register_kernels_stages(Registry& registry);

void register_op_summary_reader(Registry& registry);
void register_op_statistic_reader(Registry& registry);
void register_step_trace_reader(Registry& registry);
void register_kernel_details_viewer(Registry& registry);
void register_aicore_viewers(Registry& registry);
void register_kernel_list_viewers(Registry& registry);
void register_framework_viewer(Registry& registry);
void register_step_trace_viewer(Registry& registry);

}  // namespace tracemill
