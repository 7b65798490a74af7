#pragma once

namespace tracemill {

class Registry;

void register_efficiency(Registry& registry);
void register_operator_efficiency(Registry& registry);

inline void register_efficiency_stages(Registry& registry) {
  register_efficiency(registry);
  register_operator_efficiency(registry);
}

}  // namespace tracemill
