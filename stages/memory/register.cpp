#include "stages/memory/register.hpp"

namespace tracemill {

void register_memory_stages(Registry& /*registry*/) {}

}  // namespace tracemill
