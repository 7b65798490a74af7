// The stage reference, made from the stages' own declarations.
#pragma once

#include <string>

#include "tracemill/stage.hpp"

namespace tracemill::cli {

/// A line for each stage type.
std::string list_stages(const Registry& registry);

/// One type's options, ports and columns, for a terminal.
std::string describe_stage(const StageType& type);

/// The page docs/stages.md.
std::string stages_page(const Registry& registry);

}  // namespace tracemill::cli
