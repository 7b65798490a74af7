#pragma once

namespace tracemill {

class Registry;

void register_captures_stages(Registry& registry);

}  // namespace tracemill
