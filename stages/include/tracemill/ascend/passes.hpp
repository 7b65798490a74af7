// Steps that the profiler did not mark.
#pragma once

#include <cstdint>

#include "tracemill/record.hpp"

namespace tracemill {

/// They come by rising number, and never overlap.
struct InferredStep {
  std::int64_t step = 0;
  /// The half-open window, which begins where the step before it ended.
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Symbol from;  // markers, iterations or pattern

  static RecordType describe();
};

}  // namespace tracemill
