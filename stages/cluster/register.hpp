#pragma once

namespace tracemill {

class Registry;

void register_cluster_stages(Registry& registry);

namespace cluster {

void register_group_members(Registry& registry);
void register_operator_packer(Registry& registry);
void register_link_packer(Registry& registry);
void register_group_viewer(Registry& registry);
void register_step_time_viewer(Registry& registry);
void register_operator_viewer(Registry& registry);
void register_matrix_viewer(Registry& registry);

}  // namespace cluster
}  // namespace tracemill
