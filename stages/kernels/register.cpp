#include "stages/kernels/register.hpp"

namespace tracemill {

void register_kernels_stages(Registry& registry) {
  register_op_summary_reader(registry);
  register_op_statistic_reader(registry);
  register_step_trace_reader(registry);
  register_kernel_details_viewer(registry);
  register_aicore_viewers(registry);
  register_kernel_list_viewers(registry);
  register_framework_viewer(registry);
  register_step_trace_viewer(registry);
}

}  // namespace tracemill
