// Reading files during discovery, before any stage has a Context.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tracemill/capture.hpp"

namespace tracemill::captures {

/// The start of the file as UTF-8, whatever its compression and encoding. Throws InputError.
std::string peek_text(const InputFile& file, std::uint64_t max_bytes);

/// The Device_id of a table's first row, if it has one.
std::optional<int> peek_device(const InputFile& table);

}  // namespace tracemill::captures
