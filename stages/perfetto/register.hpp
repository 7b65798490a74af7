#pragma once

#include "tracemill/options.hpp"

namespace tracemill {

class Registry;

void register_perfetto_stages(Registry& registry);

namespace perfetto {

void register_encoders(Registry& registry);
void register_planners(Registry& registry);
void register_writer(Registry& registry);

Option layers_option();

}  // namespace perfetto
}  // namespace tracemill
