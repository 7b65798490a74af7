#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace history {

void register_run_profiler(Registry& registry);
void register_run_profile_writer(Registry& registry);
void register_history_recorder(Registry& registry);

}  // namespace history

inline void register_history_stages(Registry& registry) {
  history::register_run_profiler(registry);
  history::register_run_profile_writer(registry);
  history::register_history_recorder(registry);
}

}  // namespace tracemill
