#include "stages/captures/register.hpp"

#include "stages/captures/stages.hpp"

namespace tracemill {

void register_captures_stages(Registry& registry) {
  captures::register_msprof_export(registry);
  captures::register_metadata_copier(registry);
  captures::register_analysed_copier(registry);
}

}  // namespace tracemill
