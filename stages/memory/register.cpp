#include "stages/memory/register.hpp"

namespace tracemill {

void register_memory_stages(Registry& registry) {
  register_memory_usage_reader(registry);
  register_operator_memory_reader(registry);
  register_memory_record_reader(registry);
  register_allocation_pairing(registry);
  register_memory_viewers(registry);
}

}  // namespace tracemill
