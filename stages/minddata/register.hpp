#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

namespace minddata {

void register_reader(Registry& registry);
void register_summary(Registry& registry);
void register_raw_writer(Registry& registry);
void register_summary_writer(Registry& registry);

}  // namespace minddata

inline void register_minddata_stages(Registry& registry) {
  minddata::register_reader(registry);
  minddata::register_summary(registry);
  minddata::register_raw_writer(registry);
  minddata::register_summary_writer(registry);
}

}  // namespace tracemill
