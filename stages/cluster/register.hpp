#pragma once

namespace tracemill {

class Registry;

void register_cluster_stages(Registry& registry);

}  // namespace tracemill
