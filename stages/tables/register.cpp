#include "stages/tables/register.hpp"

namespace tracemill {

void register_tables_stages(Registry& registry) {
  register_carried_tables(registry);
  register_step_trace_time_reader(registry);
}

}  // namespace tracemill
