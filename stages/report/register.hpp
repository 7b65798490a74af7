#pragma once

namespace tracemill {

class Registry;

void register_report_stages(Registry& registry);

}  // namespace tracemill
