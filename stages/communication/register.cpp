#include "stages/communication/register.hpp"

namespace tracemill {

void register_communication_stages(Registry& registry) {
  communication::register_operator_reader(registry);
  communication::register_link_reader(registry);
  communication::register_link_picks(registry);
  communication::register_operator_viewer(registry);
  communication::register_matrix_viewer(registry);
}

}  // namespace tracemill
