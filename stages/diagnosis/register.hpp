#pragma once

namespace tracemill {

class Registry;

void register_diagnosis_stages(Registry& registry);

}  // namespace tracemill
