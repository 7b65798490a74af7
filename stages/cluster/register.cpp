#include "stages/cluster/register.hpp"

namespace tracemill {

void register_cluster_stages(Registry& registry) {
  cluster::register_group_members(registry);
  cluster::register_operator_packer(registry);
  cluster::register_link_packer(registry);
  cluster::register_group_viewer(registry);
  cluster::register_step_time_viewer(registry);
  cluster::register_operator_viewer(registry);
  cluster::register_matrix_viewer(registry);
}

}  // namespace tracemill
