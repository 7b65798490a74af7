#pragma once

namespace tracemill {

class Registry;

void register_tables_stages(Registry& registry);

}  // namespace tracemill
