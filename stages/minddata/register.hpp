#pragma once

namespace tracemill {

class Registry;

void register_minddata_stages(Registry& registry);

}  // namespace tracemill
