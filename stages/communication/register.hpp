#pragma once

namespace tracemill {

class Registry;

void register_communication_stages(Registry& registry);

}  // namespace tracemill
