#include "stages/timeline/register.hpp"

namespace tracemill {

void register_timeline_stages(Registry& /*registry*/) {}

}  // namespace tracemill
