#include "stages/communication/register.hpp"

namespace tracemill {

void register_communication_stages(Registry& /*registry*/) {}

}  // namespace tracemill
