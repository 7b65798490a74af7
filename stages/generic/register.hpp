#pragma once

namespace tracemill {

class Registry;

void register_generic_stages(Registry& registry);

}  // namespace tracemill
