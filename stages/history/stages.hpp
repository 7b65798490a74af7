#pragma once

#include "tracemill/stage.hpp"

namespace tracemill::history {

void register_run_profiler(Registry& registry);
void register_run_profile_writer(Registry& registry);
void register_history_recorder(Registry& registry);

}  // namespace tracemill::history
