#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace cluster {

void register_group_members(Registry& registry);
void register_operator_packer(Registry& registry);
void register_link_packer(Registry& registry);
void register_group_writer(Registry& registry);
void register_step_time_writer(Registry& registry);
void register_operator_writer(Registry& registry);
void register_matrix_writer(Registry& registry);
void register_database_writer(Registry& registry);

}  // namespace cluster

inline void register_cluster_stages(Registry& registry) {
  cluster::register_group_members(registry);
  cluster::register_operator_packer(registry);
  cluster::register_link_packer(registry);
  cluster::register_group_writer(registry);
  cluster::register_step_time_writer(registry);
  cluster::register_operator_writer(registry);
  cluster::register_matrix_writer(registry);
  cluster::register_database_writer(registry);
}

}  // namespace tracemill
