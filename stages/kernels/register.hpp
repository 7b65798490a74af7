#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

void register_op_summary_reader(Registry& registry);
void register_op_statistic_reader(Registry& registry);
void register_step_trace_reader(Registry& registry);
void register_kernel_steps(Registry& registry);
void register_kernel_table_check(Registry& registry);
void register_kernel_details_writer(Registry& registry);
void register_aicore_writers(Registry& registry);
void register_kernel_list_writers(Registry& registry);
void register_framework_writer(Registry& registry);
void register_step_trace_writer(Registry& registry);

inline void register_kernels_stages(Registry& registry) {
  register_op_summary_reader(registry);
  register_op_statistic_reader(registry);
  register_step_trace_reader(registry);
  register_kernel_steps(registry);
  register_kernel_table_check(registry);
  register_kernel_details_writer(registry);
  register_aicore_writers(registry);
  register_kernel_list_writers(registry);
  register_framework_writer(registry);
  register_step_trace_writer(registry);
}

}  // namespace tracemill
