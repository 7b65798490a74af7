#pragma once

namespace tracemill {

class Registry;

void register_kernels_stages(Registry& registry);

}  // namespace tracemill
