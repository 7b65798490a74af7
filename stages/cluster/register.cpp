#include "stages/cluster/register.hpp"

namespace tracemill {

void register_cluster_stages(Registry& /*registry*/) {}

}  // namespace tracemill
