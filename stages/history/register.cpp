#include "stages/history/register.hpp"

namespace tracemill {

void register_history_stages(Registry& /*registry*/) {}

}  // namespace tracemill
