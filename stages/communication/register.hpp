#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace communication {

void register_readers(Registry& registry);
void register_placement(Registry& registry);
void register_link_picks(Registry& registry);
void register_operator_writer(Registry& registry);
void register_matrix_writer(Registry& registry);

}  // namespace communication

inline void register_communication_stages(Registry& registry) {
  communication::register_readers(registry);
  communication::register_placement(registry);
  communication::register_link_picks(registry);
  communication::register_operator_writer(registry);
  communication::register_matrix_writer(registry);
}

}  // namespace tracemill
