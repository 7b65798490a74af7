#include "stages/digest/register.hpp"

namespace tracemill {

void register_digest_stages(Registry& /*registry*/) {}

}  // namespace tracemill
