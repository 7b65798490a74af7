#pragma once

namespace tracemill {

class Registry;

void register_tables_stages(Registry& registry);

void register_carried_tables(Registry& registry);
void register_step_trace_time_reader(Registry& registry);

}  // namespace tracemill
