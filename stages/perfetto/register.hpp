#pragma once

namespace tracemill {

class Registry;

void register_perfetto_stages(Registry& registry);

}  // namespace tracemill
