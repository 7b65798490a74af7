#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace history {

void register_profile_stages(Registry& registry);
void register_history_recorder(Registry& registry);

}  // namespace history

inline void register_history_stages(Registry& registry) {
  history::register_profile_stages(registry);
  history::register_history_recorder(registry);
}

}  // namespace tracemill
