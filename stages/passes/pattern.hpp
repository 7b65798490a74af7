// Finds the passes of a capture in the repetition of its kernels. docs/steps.md has the method.
#pragma once

#include "stages/passes/kernel_sequence.hpp"

namespace tracemill::passes {

/// Two passes or more, or none: where they cannot be told from layers, there are none.
Intervals find_pattern(const KernelSequence& kernels);

}  // namespace tracemill::passes
