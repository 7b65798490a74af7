#pragma once

#include "stages/captures/register.hpp"

namespace tracemill::captures {

void register_msprof_export(Registry& registry);
void register_metadata_copier(Registry& registry);
void register_analysed_copier(Registry& registry);

}  // namespace tracemill::captures
