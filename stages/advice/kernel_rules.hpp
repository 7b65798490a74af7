// The rules on a job's kernels. Like a plugin's, they use only the public headers.
#pragma once

namespace tracemill {

class Registry;

void register_memory_bound(Registry& registry);
void register_slow_matrix(Registry& registry);
void register_conversion(Registry& registry);
void register_aicpu(Registry& registry);

inline void register_kernel_rules(Registry& registry) {
  register_memory_bound(registry);
  register_slow_matrix(registry);
  register_conversion(registry);
  register_aicpu(registry);
}

}  // namespace tracemill
