#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

void register_memory_usage_reader(Registry& registry);
void register_operator_memory_reader(Registry& registry);
void register_memory_record_reader(Registry& registry);
void register_allocation_pairing(Registry& registry);
void register_memory_writers(Registry& registry);

inline void register_memory_stages(Registry& registry) {
  register_memory_usage_reader(registry);
  register_operator_memory_reader(registry);
  register_memory_record_reader(registry);
  register_allocation_pairing(registry);
  register_memory_writers(registry);
}

}  // namespace tracemill
