#pragma once

namespace tracemill {

class Registry;

void register_memory_stages(Registry& registry);

void register_memory_usage_reader(Registry& registry);
void register_operator_memory_reader(Registry& registry);
void register_memory_record_reader(Registry& registry);
void register_allocation_pairing(Registry& registry);
void register_memory_viewers(Registry& registry);

}  // namespace tracemill
