#include "stages/captures/register.hpp"

namespace tracemill {

void register_captures_stages(Registry& /*registry*/) {}

}  // namespace tracemill
