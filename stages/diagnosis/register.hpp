#pragma once

namespace tracemill {

class Registry;

void register_diagnosis_stages(Registry& registry);

void register_diagnosis(Registry& registry);
void register_findings(Registry& registry);
void register_verdict(Registry& registry);

}  // namespace tracemill
