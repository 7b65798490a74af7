#pragma once

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

int stages_command(const Words& words);

}  // namespace tracemill::cli
