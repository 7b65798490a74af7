#pragma once

#include "stages/minddata/register.hpp"

namespace tracemill::minddata {

void register_reader(Registry& registry);
void register_summary(Registry& registry);
void register_raw_viewer(Registry& registry);
void register_summary_viewer(Registry& registry);

}  // namespace tracemill::minddata
