#pragma once

#include <optional>

#include "tracemill/capture.hpp"

namespace tracemill::captures {

/// The Device_id of a table's first row, if it has one.
std::optional<int> first_row_device(const InputFile& table);

}  // namespace tracemill::captures
