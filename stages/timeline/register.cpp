#include "stages/timeline/register.hpp"

#include "stages/timeline/stages.hpp"

namespace tracemill {

void register_timeline_stages(Registry& registry) {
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
  timeline::register_trace_viewer(registry);
  timeline::register_step_trace_time_viewer(registry);
  timeline::register_dataset_viewer(registry);
  timeline::register_operator_details_viewer(registry);
}

}  // namespace tracemill
