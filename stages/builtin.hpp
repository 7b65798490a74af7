#pragma once

#include "tracemill/stage.hpp"

namespace tracemill {

/// Adds every stage that ships with tracemill.
void register_builtin_stages(Registry& registry);

}  // namespace tracemill
