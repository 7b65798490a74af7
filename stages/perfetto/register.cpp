#include "stages/perfetto/register.hpp"

namespace tracemill {

void register_perfetto_stages(Registry& /*registry*/) {}

}  // namespace tracemill
