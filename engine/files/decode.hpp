// Undoes what was done to a file on its way here: compression and UTF-16.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tracemill/capture.hpp"

namespace tracemill::engine {

using ByteSink = std::function<void(std::string_view)>;

/// Judged by content, since a name may lie.
bool is_compressed(const Source& source);

/// Streams a gzip or zstd file into `sink`. If the file is cut short or corrupt, the sink gets what
/// came before, and the problem is returned. Throws InputError if it expands past all reason.
std::optional<Problem> decompress(const Source& source, const ByteSink& sink);

bool is_utf16(const Source& source);

/// Streams UTF-16 into `sink` as UTF-8 without a byte order mark, and returns how many code units
/// had to be replaced.
std::uint64_t transcode_utf16(const Source& source, const ByteSink& sink);

}  // namespace tracemill::engine
