// The small change of the diagnosis's sentences.
#pragma once

#include <string>

#include "tracemill/ascend/phrases.hpp"

namespace tracemill::diagnosis {

std::string capitalized(std::string text);

}  // namespace tracemill::diagnosis
