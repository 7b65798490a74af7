#include "stages/perfetto/register.hpp"

namespace tracemill {

void register_perfetto_stages(Registry& registry) {
  perfetto::register_encoders(registry);
  perfetto::register_planners(registry);
  perfetto::register_writer(registry);
}

Option perfetto::layers_option() {
  return {.name = "layers",
          .kind = OptionKind::list,
          .help = "Only these layers, by name in any case, such as [Ascend Hardware, HCCL]."};
}

}  // namespace tracemill
