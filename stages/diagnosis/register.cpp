#include "stages/diagnosis/register.hpp"

namespace tracemill {

void register_diagnosis_stages(Registry& registry) {
  register_diagnosis(registry);
  register_findings(registry);
  register_verdict(registry);
}

}  // namespace tracemill
