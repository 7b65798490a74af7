#include "stages/tables/register.hpp"

namespace tracemill {

void register_tables_stages(Registry& /*registry*/) {}

}  // namespace tracemill
