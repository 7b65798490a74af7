#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace tasks {

void register_overlap_analysis(Registry& registry);
void register_kernel_stages(Registry& registry);
void register_run_stages(Registry& registry);

}  // namespace tasks

inline void register_tasks_stages(Registry& registry) {
  tasks::register_overlap_analysis(registry);
  tasks::register_kernel_stages(registry);
  tasks::register_run_stages(registry);
}

}  // namespace tracemill
