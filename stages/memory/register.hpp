#pragma once

namespace tracemill {

class Registry;

void register_memory_stages(Registry& registry);

}  // namespace tracemill
