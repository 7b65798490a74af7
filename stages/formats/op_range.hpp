// The records of MindSpore's op_range files, in both layouts.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tracemill/ascend/timeline.hpp"
#include "tracemill/tlv_reader.hpp"

namespace tracemill::op_range {

enum class Layout {
  v25,
  v26,  // as v27, with one kind of event fewer
  v27,
};

constexpr std::size_t fixed_size(Layout layout) {
  constexpr std::size_t old_size = 74;
  constexpr std::size_t new_size = 54;
  return layout == Layout::v25 ? old_size : new_size;
}

/// A range whose times are still ticks.
struct Decoded {
  std::uint64_t start_tick = 0;
  std::uint64_t end_tick = 0;
  HostRange range;
};

Decoded decode(TlvRecord& record, Layout layout, Interner& intern);

/// The entries of "key:value;key:value". A repeated key keeps its place and takes its last value.
std::vector<std::pair<std::string_view, std::string_view>> custom_entries(std::string_view info);

}  // namespace tracemill::op_range
