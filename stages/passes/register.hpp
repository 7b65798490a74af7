#pragma once

namespace tracemill {

class Registry;

void register_passes_stages(Registry& registry);

}  // namespace tracemill
