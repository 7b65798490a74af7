#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace raw {

void register_call_reader(Registry& registry);
void register_run_reader(Registry& registry);
void register_timeline(Registry& registry);
void register_kernels(Registry& registry);
void register_tasks(Registry& registry);
void register_api_statistic(Registry& registry);

}  // namespace raw

inline void register_raw_stages(Registry& registry) {
  raw::register_call_reader(registry);
  raw::register_run_reader(registry);
  raw::register_timeline(registry);
  raw::register_kernels(registry);
  raw::register_tasks(registry);
  raw::register_api_statistic(registry);
}

}  // namespace tracemill
