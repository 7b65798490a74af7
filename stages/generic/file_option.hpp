// The option `file`, which every generic sink has.
#pragma once

#include <string_view>

#include "tracemill/stage.hpp"

namespace tracemill::generic {

Option file_option(std::string_view extension);

/// Refuses a path that leaves OUT, or that names one of the engine's own files.
void check_file_option(Check& check);

/// By default the file has the stage's name.
OutputFile& create_chosen_file(const Context& context, std::string_view extension);

}  // namespace tracemill::generic
