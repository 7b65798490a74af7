#pragma once

#include <string_view>

namespace tracemill {

/// A file compiled into the program by tracemill_embed (cmake/embed.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace tracemill
