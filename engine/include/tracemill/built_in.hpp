// What is compiled into the program, and how it guards the files that it stores.
#pragma once

#include <string>
#include <string_view>

namespace tracemill {

std::string_view version();

/// A file compiled into the program by tracemill_embed (cmake/embed.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

/// A file's bytes for a protobuf message whose field 1 is its format.
std::string with_checksum(std::string_view message);
/// The message in such a file, or in one from before checksums. Empty if the file has changed.
std::string_view checked_message(std::string_view file);

}  // namespace tracemill
