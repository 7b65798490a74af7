#include "stages/diagnosis/register.hpp"

namespace tracemill {

void register_diagnosis_stages(Registry& /*registry*/) {}

}  // namespace tracemill
