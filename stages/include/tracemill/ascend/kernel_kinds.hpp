// What sort of work a kernel does, and whose kernels can be relied on.
#pragma once

#include <string_view>

#include "tracemill/ascend/kernels.hpp"

namespace tracemill {

enum class KernelKind {
  communication,         // a collective or a transfer itself
  drives_communication,  // runs one on the AI CPU or the vector cores, and so is no compute
  matrix,                // uses the cube units
  vector,
  conversion,  // changes only a tensor's type, layout or place, on whichever AI core
  aicpu,       // fell back to the AI CPU
  other,
};

KernelKind kind_of(const Kernel& kernel);
/// "matrix"
std::string_view to_string(KernelKind kind);

/// Whether damage hit the rank's kernel table, so that sums over its kernels are too small.
bool has_partial_kernels(const CaptureOutcome& outcome);

}  // namespace tracemill
