#include "stages/history/register.hpp"

#include "stages/history/stages.hpp"

namespace tracemill {

void register_history_stages(Registry& registry) {
  history::register_run_profiler(registry);
  history::register_run_profile_writer(registry);
  history::register_history_recorder(registry);
}

}  // namespace tracemill
