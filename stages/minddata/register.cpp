#include "stages/minddata/register.hpp"

namespace tracemill {

void register_minddata_stages(Registry& /*registry*/) {}

}  // namespace tracemill
