#pragma once

namespace tracemill {

class Registry;

void register_host_stages(Registry& registry);

}  // namespace tracemill
