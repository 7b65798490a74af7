#pragma once

namespace tracemill {

class Registry;

void register_history_stages(Registry& registry);

}  // namespace tracemill
