#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

void register_diagnosis(Registry& registry);
void register_findings(Registry& registry);
void register_assessment(Registry& registry);
void register_verdict(Registry& registry);

inline void register_diagnosis_stages(Registry& registry) {
  register_diagnosis(registry);
  register_findings(registry);
  register_assessment(registry);
  register_verdict(registry);
}

}  // namespace tracemill
