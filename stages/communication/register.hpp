#pragma once

namespace tracemill {

class Registry;

void register_communication_stages(Registry& registry);

namespace communication {

void register_operator_reader(Registry& registry);
void register_link_reader(Registry& registry);
void register_link_picks(Registry& registry);
void register_operator_viewer(Registry& registry);
void register_matrix_viewer(Registry& registry);

}  // namespace communication
}  // namespace tracemill
