#pragma once

namespace tracemill {

class Registry;

void register_timeline_stages(Registry& registry);

}  // namespace tracemill
