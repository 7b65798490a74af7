#include "stages/report/register.hpp"

namespace tracemill {

void register_report_stages(Registry& /*registry*/) {}

}  // namespace tracemill
