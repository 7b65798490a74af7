#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

void register_carried_tables(Registry& registry);
void register_step_trace_time_reader(Registry& registry);

inline void register_tables_stages(Registry& registry) {
  register_carried_tables(registry);
  register_step_trace_time_reader(registry);
}

}  // namespace tracemill
