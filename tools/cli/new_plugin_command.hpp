#pragma once

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

int new_plugin_command(const Words& words);

}  // namespace tracemill::cli
