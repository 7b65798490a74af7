#include "stages/generic/register.hpp"

namespace tracemill {

void register_generic_stages(Registry& /*registry*/) {}

}  // namespace tracemill
