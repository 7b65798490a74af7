// Ranks and times, as the messages of findings and opportunities spell them.
#pragma once

#include <span>
#include <string>

namespace tracemill::diagnosis {

/// "rank 5" or "ranks 0-3,9", for sorted numbers. A long list is cut short, with its count.
std::string name_ranks(std::span<const int> numbers);
/// "412 ms", "12.4 ms" or "0.31 ms"
std::string milliseconds(double ms);

}  // namespace tracemill::diagnosis
