#include "stages/minddata/register.hpp"

#include "stages/minddata/stages.hpp"

namespace tracemill {

void register_minddata_stages(Registry& registry) {
  minddata::register_reader(registry);
  minddata::register_summary(registry);
  minddata::register_raw_viewer(registry);
  minddata::register_summary_viewer(registry);
}

}  // namespace tracemill
