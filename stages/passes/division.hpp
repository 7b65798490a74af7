// Cuts a capture's kernels into pieces around an anchor, and judges whether those can be passes.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "stages/passes/kernel_sequence.hpp"

namespace tracemill::passes {

/// Indexes into KernelSequence::runs, rising; or the distances between such.
using Positions = std::vector<std::size_t>;

Positions distances(const Positions& positions);
/// The upper median. There must be a value.
std::size_t middle_of(Positions values);

struct Division {
  Positions cuts;              // where each piece starts, and where the last ends
  bool ends_in_waits = false;  // the device idles far longer at the cuts than between them
  bool is_uniform = false;     // all pieces have the same number of kernels
  bool is_of_layers = false;   // each has one attention, and runs straight into the next
};

/// Each piece holds one of the `anchors`, of which there must be two. Nothing if the pieces are too
/// unlike, or if the capture begins or ends with work of another sort, as one pass does around its
/// layers. An anchor that `is_certain` to come once in a pass is spared those tests.
std::optional<Division> divide(const KernelSequence& kernels, const Positions& anchors,
                               bool is_certain);

}  // namespace tracemill::passes
