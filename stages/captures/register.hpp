#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace captures {

void register_msprof_export(Registry& registry);
void register_metadata_copier(Registry& registry);
void register_analysed_copier(Registry& registry);

}  // namespace captures

inline void register_captures_stages(Registry& registry) {
  captures::register_msprof_export(registry);
  captures::register_metadata_copier(registry);
  captures::register_analysed_copier(registry);
}

}  // namespace tracemill
