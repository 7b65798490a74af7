#pragma once

#include <string_view>

namespace tracemill {

std::string_view version();

}  // namespace tracemill
