#include "stages/kernels/register.hpp"

namespace tracemill {

void register_kernels_stages(Registry& /*registry*/) {}

}  // namespace tracemill
