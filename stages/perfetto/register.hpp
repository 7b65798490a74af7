#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace perfetto {

void register_encoders(Registry& registry);
void register_planners(Registry& registry);
void register_writer(Registry& registry);

inline Option layers_option() {
  return {.name = "layers",
          .kind = OptionKind::list,
          .help = "Only these layers, by name in any case, such as [Ascend Hardware, HCCL]."};
}

}  // namespace perfetto

inline void register_perfetto_stages(Registry& registry) {
  perfetto::register_encoders(registry);
  perfetto::register_planners(registry);
  perfetto::register_writer(registry);
}

}  // namespace tracemill
