// The rules on the host, on communication and on the pipeline.
#pragma once

namespace tracemill {

class Registry;

void register_host_gaps_rule(Registry& registry);
void register_exposed_communication_rule(Registry& registry);
void register_small_messages_rule(Registry& registry);
void register_pipeline_bubble_rule(Registry& registry);

inline void register_advice_stages(Registry& registry) {
  register_host_gaps_rule(registry);
  register_exposed_communication_rule(registry);
  register_small_messages_rule(registry);
  register_pipeline_bubble_rule(registry);
}

}  // namespace tracemill
