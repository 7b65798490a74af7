// The rules that say what to optimise. Like a plugin's, they use only the public headers.
#pragma once

namespace tracemill {

class Registry;

void register_memory_bound_rule(Registry& registry);
void register_slow_matrix_rule(Registry& registry);
void register_conversion_rule(Registry& registry);
void register_aicpu_rule(Registry& registry);
void register_host_gaps_rule(Registry& registry);
void register_exposed_communication_rule(Registry& registry);
void register_small_messages_rule(Registry& registry);
void register_pipeline_bubble_rule(Registry& registry);

inline void register_advice_stages(Registry& registry) {
  register_memory_bound_rule(registry);
  register_slow_matrix_rule(registry);
  register_conversion_rule(registry);
  register_aicpu_rule(registry);
  register_host_gaps_rule(registry);
  register_exposed_communication_rule(registry);
  register_small_messages_rule(registry);
  register_pipeline_bubble_rule(registry);
}

}  // namespace tracemill
