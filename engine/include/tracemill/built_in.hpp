// What is compiled into the program.
#pragma once

#include <string_view>

namespace tracemill {

std::string_view version();

/// A file compiled into the program by tracemill_embed (cmake/embed.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace tracemill
